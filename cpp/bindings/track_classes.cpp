#include "dimtarget/groups/track_classifier.hpp"
#include "saved.hpp"

namespace dimtarget::bindings {
namespace {

using namespace groups;
using Table = py::array_t<Detection, py::array::c_style>;
using std::optional;

/// Reads no Python state, so it is safe without the GIL.
std::span<const Detection> rows_of(const Table& table) { return {table.data(), table.data() + table.size()}; }

void bind_tracks(py::module_& module) {
  py::class_<LinkOptions>(module, "LinkOptions")
      .def(py::init<>())
      .def(py::init<double, double>())
      .def_readonly("distance", &LinkOptions::distance)
      .def_readonly("speed", &LinkOptions::speed);
  py::class_<TrackFeatures>(module, "TrackFeatures")
      .def_readonly("values", &TrackFeatures::values)
      .def_readonly("track", &TrackFeatures::track);
  module.def("track_feature_names", track_feature_names);
  module.def("track_features", [](const Table& rows) { return track_features(rows_of(rows)); }, ReleaseGil());
  module.def(
      "group_tracks",
      [](const Table& rows, const LinkOptions& links) { return group_tracks(rows_of(rows), links); },
      ReleaseGil());
  module.def("in_words", [](const std::vector<Index>& counts, const std::vector<std::string>& classes) {
    return in_words(counts, classes);
  });
}

void bind_training(py::module_& module) {
  module.attr("FALSE_TRACK") = kFalseTrack;
  module.attr("UNKNOWN") = kUnknown;
  py::class_<UnknownRule>(module, "UnknownRule")
      .def(py::init<>())
      .def(py::init<double, double>())
      .def_readonly("least_probability", &UnknownRule::least_probability)
      .def_readonly("most_novelty", &UnknownRule::most_novelty);
  py::class_<LabelledBox>(module, "LabelledBox")
      .def(py::init<std::int64_t, double, double, double, double, std::string>());
  py::class_<LabelledClip>(module, "LabelledClip")
      .def(py::init([](const Table& table, std::vector<LabelledBox> truth) {
        const auto rows = rows_of(table);
        return LabelledClip{{rows.begin(), rows.end()}, std::move(truth)};
      }));
  module.def(
      "label_tracks", [](const LabelledClip& clip) { return label_tracks(clip.rows, clip.truth); },
      ReleaseGil());
  module.def(
      "train_track_classifier",
      [](const std::vector<LabelledClip>& clips, bool false_tracks, const LinkOptions& links, Threads threads,
         const UnknownRule& unknown) {
        return TrackClassifier::train(clips, {false_tracks, links, threads, unknown});
      },
      ReleaseGil());
}

void bind_classifier(py::module_& module) {
  saved(py::class_<TrackClassifier>(module, "TrackClassifier"))
      .def_property_readonly("classes", &TrackClassifier::classes)
      .def_property_readonly("confusion", &TrackClassifier::confusion)
      .def_property_readonly("concentration", &TrackClassifier::concentration)
      .def_property_readonly("links", &TrackClassifier::links)
      .def_property_readonly("unknown", &TrackClassifier::unknown)
      .def(
          "evidence",
          [](const TrackClassifier& classifier, const Table& rows) {
            return classifier.evidence(rows_of(rows));
          },
          ReleaseGil());
  py::class_<ClassifyOptions>(module, "ClassifyOptions")
      .def(py::init<std::vector<double>, optional<double>, optional<LinkOptions>, std::vector<double>,
                    Threads, optional<UnknownRule>>());
  py::class_<ClassifiedTracks>(module, "ClassifiedTracks")
      .def_property_readonly("tracks",
                             [](const ClassifiedTracks& result) {
                               return py::array_t<Track>(std::ssize(result.tracks), result.tracks.data());
                             })
      .def_readonly("labels", &ClassifiedTracks::labels)
      .def_readonly("probability", &ClassifiedTracks::probability)
      .def_readonly("posterior", &ClassifiedTracks::posterior)
      .def_readonly("group", &ClassifiedTracks::group)
      .def_readonly("counts", &ClassifiedTracks::counts)
      .def_readonly("descriptions", &ClassifiedTracks::descriptions)
      .def_readonly("names", &ClassifiedTracks::names)
      .def_readonly("novelty", &ClassifiedTracks::novelty);
  module.def(
      "classify_tracks",
      [](const Table& rows, const TrackClassifier& classifier, const ClassifyOptions& options) {
        return classify_tracks(rows_of(rows), classifier, options);
      },
      ReleaseGil());
}

}  // namespace

void bind_track_classes(py::module_& module) {
  bind_tracks(module);
  bind_training(module);
  bind_classifier(module);
}

}  // namespace dimtarget::bindings
