#include "casters.hpp"
#include "dimtarget/correlate.hpp"
#include "dimtarget/predictor.hpp"
#include "dimtarget/simd.hpp"

namespace dimtarget::bindings {

void bind_image(py::module_&& module) {
  module.def("available_simd", simd::available);
  module.def("active_simd", simd::active);
  module.def("select_simd", simd::select);
  module.def("correlate", filters::correlate, ReleaseGil());
  py::classh<Predictor>(module, "Predictor")
      .def("residual", &Predictor::residual, ReleaseGil())
      .def("clone", &Predictor::clone);
}

}  // namespace dimtarget::bindings
