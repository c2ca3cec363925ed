#include "dimtarget/detect.hpp"

#include "casters.hpp"

namespace dimtarget::bindings {
namespace {

Frame frame_of(const ImageView& pixels, const std::optional<ImageView>& mask) { return {pixels, mask}; }

void bind_options(py::module_& module) {
  py::enum_<Polarity>(module, "Polarity")
      .value("bright", Polarity::bright)
      .value("dark", Polarity::dark)
      .value("both", Polarity::both);
  py::enum_<Prediction>(module, "Prediction")
      .value("fitted", Prediction::fitted)
      .value("smooth", Prediction::smooth);
  py::enum_<Background>(module, "Background")
      .value("auto", Background::automatic)
      .value("gaussian", Background::gaussian)
      .value("clutter", Background::clutter);
  py::class_<Calibration>(module, "Calibration")
      .def(py::init<std::vector<double>, std::vector<double>, std::string>())
      .def_readonly("log_own_scores", &Calibration::log_own_scores)
      .def_readonly("true_scores", &Calibration::true_scores)
      .def_readonly("settings", &Calibration::settings);
  py::class_<Options>(module, "Options")
      .def(py::init())
      .def_readwrite("pfa", &Options::pfa)
      .def_readwrite("size", &Options::sizes)
      .def_readwrite("template", &Options::pattern)
      .def_readwrite("polarity", &Options::polarity)
      .def_readwrite("predictor", &Options::predictor)
      .def_readwrite("threshold", &Options::threshold)
      .def_readwrite("threads", &Options::threads)
      .def("check", &Options::check);
}

void bind_results(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Detection, frame, plane, row, col, score, amplitude, flux, size, position_error, track,
                       flags);
  py::class_<Summary>(module, "Summary")
      .def_readonly("valid_pixels", &Summary::valid_pixels)
      .def_readonly("expected_false", &Summary::expected_false)
      .def_readonly("threshold", &Summary::threshold)
      .def_readonly("background", &Summary::background)
      .def_readonly("crowded", &Summary::crowded)
      .def_readonly("reason", &Summary::reason);
  py::class_<Result>(module, "Result")
      .def_property_readonly("detections",
                             [](const Result& result) {
                               return py::array_t<Detection>(std::ssize(result.detections),
                                                             result.detections.data());
                             })
      .def_readonly("summary", &Result::summary);
}

}  // namespace

void bind_detect(py::module_&& module) {
  bind_options(module);
  bind_results(module);
  py::class_<Frame>(module, "Frame").def(py::init(&frame_of), py::keep_alive<1, 2>(), py::keep_alive<1, 3>());
  module.def("detect", detect, ReleaseGil());
  module.def("score_map", score_map, ReleaseGil());
  py::class_<Calibrator>(module, "Calibrator")
      .def(py::init<Options>())
      .def("add", &Calibrator::add, ReleaseGil())
      .def("fit", &Calibrator::fit);
}

}  // namespace dimtarget::bindings
