#pragma once

// Plain structs pass as dicts (or from any object's attributes), and enums as their names.

#include "casters.hpp"

namespace dimtarget::bindings {

inline py::list split_names(const char* names) { return py::str(names).attr("split")(", "); }

/// Names that the source lacks keep their defaults.
template <class... Field>
void load_fields(py::handle source, const char* names, Field&... fields) {
  const py::dict given =
      py::isinstance<py::dict>(source) ? source.cast<py::object>() : source.attr("__dict__");
  const py::list keys = split_names(names);
  std::size_t next = 0;
  const auto load = [&]<class T>(T& field) {
    const py::str key = keys[next++];
    if (!given.contains(key)) return;
    py::detail::make_caster<T> caster;
    if (!caster.load(given[key], true)) {
      throw py::type_error(py::str("{} cannot be {!r:.80}").format(key, given[key]));
    }
    field = py::detail::cast_op<T&&>(std::move(caster));
  };
  (load(fields), ...);
}

template <class... Field>
py::handle cast_fields(const char* names, Field&... fields) {
  const py::list keys = split_names(names);
  py::dict result;
  std::size_t next = 0;
  ((result[keys[next++]] = py::cast(std::move(fields))), ...);
  return result.release();
}

inline int choice_index(py::handle source, const char* names) {
  const py::list choices = split_names(names);
  if (!choices.contains(source))
    throw py::value_error(py::str("{!r} is not one of {}").format(source, names));
  return choices.attr("index")(source).cast<int>();
}

}  // namespace dimtarget::bindings

/// Lists every field of the struct, in order.
#define DIMTARGET_RECORD(Type, ...)                                                \
  template <>                                                                      \
  struct pybind11::detail::type_caster<Type> {                                     \
    PYBIND11_TYPE_CASTER(Type, const_name("dict"));                                \
    bool load(handle source, bool) {                                               \
      if (!isinstance<dict>(source) && !hasattr(source, "__dict__")) return false; \
      auto& [__VA_ARGS__] = value;                                                 \
      dimtarget::bindings::load_fields(source, #__VA_ARGS__, __VA_ARGS__);         \
      return true;                                                                 \
    }                                                                              \
    static handle cast(Type source, return_value_policy, handle) {                 \
      auto& [__VA_ARGS__] = source;                                                \
      return dimtarget::bindings::cast_fields(#__VA_ARGS__, __VA_ARGS__);          \
    }                                                                              \
  }

/// Lists every value of the enum, in order.
#define DIMTARGET_CHOICE(Type, ...)                                                                   \
  template <>                                                                                         \
  struct pybind11::detail::type_caster<Type> {                                                        \
    PYBIND11_TYPE_CASTER(Type, const_name("str"));                                                    \
    bool load(handle source, bool) {                                                                  \
      value = static_cast<Type>(dimtarget::bindings::choice_index(source, #__VA_ARGS__));             \
      return true;                                                                                    \
    }                                                                                                 \
    static handle cast(Type source, return_value_policy, handle) {                                    \
      return object(dimtarget::bindings::split_names(#__VA_ARGS__)[static_cast<std::size_t>(source)]) \
          .release();                                                                                 \
    }                                                                                                 \
  }
