#pragma once

#include "records.hpp"

namespace dimtarget::bindings {

/// Binds a class that is made from its options and pickles as them.
template <class T, class... Base>
auto bind_resumable(py::module_& module, const char* name) {
  using Options = T::Options;
  const auto options = [](const T& self) { return self.options(); };
  py::classh<T, Base...> type(module, name);
  type.attr("defaults") = Options{};
  return type.def(py::init<Options>()).def("options", options).def(py::pickle(options, [](Options state) {
    return T(std::move(state));
  }));
}

}  // namespace dimtarget::bindings
