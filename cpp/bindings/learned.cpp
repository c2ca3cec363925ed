#include "casters.hpp"

namespace dimtarget::bindings {

void bind_learned(py::module_&& /*module*/) {}

}  // namespace dimtarget::bindings
