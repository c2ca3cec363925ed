#include "casters.hpp"

namespace dimtarget::bindings {

void bind_detect(py::module_&& /*module*/) {}

}  // namespace dimtarget::bindings
