#include "dimtarget/theory.hpp"

#include "records.hpp"

using namespace dimtarget::theory;

DIMTARGET_RECORD(Clutter, rho, variance, noise_variance);
DIMTARGET_CHOICE(Form, point, region);
DIMTARGET_RECORD(Observation, frames, frame_rho, margin, band_covariance, spectrum);
DIMTARGET_RECORD(Deflections, optimal, baseline);

namespace dimtarget::bindings {

void bind_theory(py::module_& module) {
  module.attr("CLUTTER") = Clutter{};
  module.attr("OBSERVATION") = Observation{};
  module.def("clutter_like", clutter_like, ReleaseGil());
  module.def("statistic", statistic, ReleaseGil());
  module.def("deflections", deflections, ReleaseGil());
  module.def("misregistered_deflection", misregistered_deflection, ReleaseGil());
  module.def("detection_probability", py::vectorize(detection_probability));
  module.def("false_alarm_probability", py::vectorize(false_alarm_probability));
  module.def("needed_deflection", py::vectorize(needed_deflection));
}

}  // namespace dimtarget::bindings
