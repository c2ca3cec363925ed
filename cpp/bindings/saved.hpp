#pragma once

#include "casters.hpp"

namespace dimtarget::bindings {

/// Lets a model be made from the content of its file, give that content, and pickle as it.
template <class Model, class... Extra>
py::class_<Model, Extra...> saved(py::class_<Model, Extra...> bound) {
  const auto to_bytes = [](const Model& model) { return py::bytes(model.to_bytes()); };
  bound.def(py::init(&Model::from_bytes)).def("to_bytes", to_bytes);
  bound.def("__reduce__", [=](const py::object& model) {
    return py::make_tuple(py::type::of(model), py::make_tuple(to_bytes(model.cast<const Model&>())));
  });
  return bound;
}

}  // namespace dimtarget::bindings
