#include "dimtarget/threshold.hpp"
#include "resumable.hpp"

using namespace dimtarget::thresholds;

DIMTARGET_RECORD(dimtarget::Decision, level, degrees, pfa);
DIMTARGET_RECORD(GaussianOptions, deviation, robust, memory, measured);
DIMTARGET_CHOICE(Tail, fitted, student);
DIMTARGET_RECORD(WindowedOptions, window, hole, tail, memory, quantiles);
DIMTARGET_RECORD(OneLoopOptions, step, unit, level);
DIMTARGET_RECORD(TwoLoopOptions, step, median_step, magnitude, unit, median, factor);

namespace dimtarget::bindings {

void bind_thresholds(py::module_& module) {
  py::classh<Threshold>(module, "Threshold")
      .def("decide", &Threshold::decide, ReleaseGil())
      .def("clone", &Threshold::clone);
  bind_resumable<Gaussian, Threshold>(module, "Gaussian");
  bind_resumable<Windowed, Threshold>(module, "Windowed");
  bind_resumable<OneLoop, Threshold>(module, "OneLoop");
  bind_resumable<TwoLoop, Threshold>(module, "TwoLoop");
  module.def("score", py::vectorize(score));
}

}  // namespace dimtarget::bindings
