#include "dimtarget/detect.hpp"

#include "casters.hpp"
#include "dimtarget/groups/track_classifier.hpp"
#include "dimtarget/verifier.hpp"
#include "saved.hpp"
#include "tables.hpp"

namespace dimtarget::bindings {

void bind_stream(py::module_& module);
void bind_verifier(py::module_& module);

namespace {

/// The axes are (plane, row, col, band) and the maps' (plane, row, col).
Frame frame_of(const py::array& pixels, const std::optional<py::array>& mask,
               const std::optional<py::array>& variance) {
  Frame frame(view_of(pixels, 1));
  frame.planes = {pixels.shape(0), pixels.strides(0)};
  frame.bands = {pixels.shape(3), pixels.strides(3)};
  if (mask) {
    frame.mask = view_of(*mask, 1);
    frame.mask_plane_stride = mask->shape(0) > 1 ? mask->strides(0) : 0;
  }
  if (variance) {
    frame.variance = view_of(*variance, 1);
    frame.variance_plane_stride = variance->shape(0) > 1 ? variance->strides(0) : 0;
  }
  return frame;
}

std::vector<ImageView> views_of(const std::vector<py::array>& frames) {
  std::vector<ImageView> views(frames.size());
  std::ranges::transform(frames, views.begin(), [](const py::array& frame) {
    if (frame.ndim() != 2) throw py::value_error("each frame must be 2-D");
    return view_of(frame);
  });
  return views;
}

void bind_options(py::module_& module) {
  py::enum_<Polarity>(module, "Polarity")
      .value("bright", Polarity::bright)
      .value("dark", Polarity::dark)
      .value("both", Polarity::both);
  py::enum_<Camera>(module, "Camera").value("auto", Camera::automatic).value("fixed", Camera::fixed);
  py::enum_<Prediction>(module, "Prediction")
      .value("fitted", Prediction::fitted)
      .value("smooth", Prediction::smooth);
  py::enum_<Background>(module, "Background")
      .value("auto", Background::automatic)
      .value("gaussian", Background::gaussian)
      .value("clutter", Background::clutter)
      .value("given", Background::given);
  saved(py::class_<Calibration>(module, "Calibration")).def_readonly("settings", &Calibration::settings);
  py::class_<Options>(module, "Options")
      .def(py::init())
      .def_readwrite("pfa", &Options::pfa)
      .def_readwrite("false_per_frame", &Options::false_per_frame)
      .def_readwrite("size", &Options::sizes)
      .def_readwrite("template", &Options::pattern)
      .def_readwrite("polarity", &Options::polarity)
      .def_readwrite("predictor", &Options::predictor)
      .def_readwrite("threshold", &Options::threshold)
      .def_readwrite("verifier", &Options::verifier)
      .def_readwrite("spectrum", &Options::spectrum)
      .def_readwrite("adapt_weights", &Options::adapt_weights)
      .def_readwrite("moving_only", &Options::moving_only)
      .def_property("classifier", nullptr,
                    [](Options& options, const groups::TrackClassifier& classifier) {
                      options.classifier = std::make_shared<groups::TrackClassifier>(classifier);
                    })
      .def_readwrite("camera", &Options::camera)
      .def_readwrite("alarms_per_hour", &Options::alarms_per_hour)
      .def_readwrite("threads", &Options::threads)
      .def("check", &Options::check);
}

void bind_results(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Detection, frame, plane, row, col, score, amplitude, flux, size, position_error, track,
                       flags, track_score, pan_row, pan_col, length, width, angle);
  PYBIND11_NUMPY_DTYPE(Track, track, first_frame, last_frame, count, plane, row, col, plane_velocity,
                       row_velocity, col_velocity, score, amplitude, size, track_score, confirmed);
  py::class_<Summary>(module, "Summary")
      .def_readonly("valid_pixels", &Summary::valid_pixels)
      .def_readonly("expected_false", &Summary::expected_false)
      .def_readonly("threshold", &Summary::threshold)
      .def_readonly("background", &Summary::background)
      .def_readonly("crowded", &Summary::crowded)
      .def_readonly("reason", &Summary::reason);
  py::class_<Result>(module, "Result")
      .def_property_readonly("detections", [](const Result& result) { return table_of(result.detections); })
      .def_readonly("summary", &Result::summary);
}

}  // namespace

void bind_detect(py::module_&& module) {
  bind_options(module);
  bind_results(module);
  bind_verifier(module);
  py::class_<Frame>(module, "Frame")
      .def(py::init(&frame_of), "pixels"_a, "mask"_a, "variance"_a = py::none(), py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>(), py::keep_alive<1, 4>());
  bind_stream(module);
  module.def("summarise_tracks",
             [](const py::array_t<Detection, py::array::c_style>& rows, const std::vector<double>& times) {
               return table_of(summarise_tracks({rows.data(), rows.data() + rows.size()}, times));
             });
  module.attr("DETECTION") = py::dtype::of<Detection>();
  module.def("detect", detect, ReleaseGil());
  PYBIND11_NUMPY_DTYPE(Peak, row, col, is_blob, depth, response, near_clutter, wide_clutter, isolation,
                       over_clutter, over_noise, noise_share, score);
  PYBIND11_NUMPY_DTYPE(PathEnd, frame, row, col, in_change, height, travel, age);
  module.def("find_peaks", [](const std::vector<py::array>& frames, double least_score) {
    return table_of(find_peaks(views_of(frames), least_score));
  });
  module.def("find_paths",
             [](const std::vector<py::array>& frames) { return table_of(find_paths(views_of(frames))); });
  module.def("score_map", score_map, ReleaseGil());
  py::class_<Calibrator>(module, "Calibrator")
      .def(py::init<Options>())
      .def("add", &Calibrator::add, ReleaseGil())
      .def("fit", &Calibrator::fit);
}

}  // namespace dimtarget::bindings
