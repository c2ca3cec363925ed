#include "dimtarget/detector.hpp"
#include "dimtarget/model.hpp"
#include "dimtarget/track_fitting.hpp"
#include "tables.hpp"

namespace dimtarget::bindings {

void bind_stream(py::module_& module) {
  py::class_<Detector>(module, "Detector")
      .def(py::init<Options>())
      .def(py::init(&Detector::from_bytes))
      .def("to_bytes", [](const Detector& detector) { return py::bytes(detector.to_bytes()); })
      .def_property(
          "note", [](const Detector& detector) { return py::bytes(detector.note); },
          [](Detector& detector, std::string note) { detector.note = std::move(note); })
      .def("push", &Detector::push, ReleaseGil())
      .def("verdict",
           [](const Detector& detector, std::int64_t track) {
             const groups::Verdict verdict = detector.verdict(track);
             return std::pair(verdict.name, verdict.probability);
           })
      .def_property_readonly(
          "classifies", [](const Detector& detector) { return detector.options().classifier != nullptr; })
      .def("set_pfa", &Detector::set_pfa)
      .def("options", &Detector::options, py::return_value_policy::copy)
      .def("alarms", [](const Detector& detector) { return table_of(detector.alarms()); })
      .def("ended", [](const Detector& detector) { return table_of(detector.ended()); })
      .def("tracks", [](const Detector& detector) { return table_of(detector.tracks()); });
  module.attr("MAX_STATE_BYTES") = model::kMaxStateBytes;

  py::class_<TrackSampler>(module, "TrackSampler")
      .def(py::init<Options>())
      .def("push", [](TrackSampler& sampler, const Frame& frame) {
        TrackSampler::Samples samples = sampler.push(frame);
        return py::make_tuple(table_of(samples.rows), std::move(samples.traits),
                              table_of(samples.noise_shares));
      });
  py::class_<TrackTrees>(module, "TrackTrees")
      .def(py::init<const Array<float>&, const std::vector<int>&, const std::vector<float>&, int, int>())
      .def("log_odds", [](const TrackTrees& trees,
                          const Array<float>& traits) { return table_of(trees.log_odds(traits)); })
      .def("to_bytes",
           [](const TrackTrees& trees, const TrackTrees::Curve& of_tracks, const TrackTrees::Curve& of_rows) {
             return py::bytes(trees.to_bytes(of_tracks, of_rows));
           });
}

}  // namespace dimtarget::bindings
