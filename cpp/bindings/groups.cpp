#include "casters.hpp"

namespace dimtarget::bindings {

void bind_groups(py::module_&& /*module*/) {}

}  // namespace dimtarget::bindings
