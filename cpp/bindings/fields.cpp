#include "casters.hpp"

namespace dimtarget::bindings {

void bind_fields(py::module_&& /*module*/) {}

}  // namespace dimtarget::bindings
