#include "casters.hpp"

namespace dimtarget::bindings {

void bind_predictors(py::module_&& /*module*/) {}

}  // namespace dimtarget::bindings
