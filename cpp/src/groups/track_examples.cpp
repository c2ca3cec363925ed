#include "groups/track_examples.hpp"

#include <map>
#include <utility>

#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

/// Every class that the truth names must have tracks, or the model would silently never give it.
std::vector<std::string> classes_of(std::span<const LabelledClip> clips, std::span<const Example> examples) {
  std::map<std::string, Index> tracks;
  for (const LabelledClip& clip : clips) {
    for (const LabelledBox& box : clip.truth) {
      if (box.label != kFalseTrack) tracks.try_emplace(box.label);
    }
  }
  for (const Example& example : examples) ++tracks[example.name];
  require(tracks.size() >= 2 && std::ssize(tracks) <= kMaxTrackClasses, "training needs from 2 to ",
          kMaxTrackClasses, " classes, but the clips have ", tracks.size());
  std::vector<std::string> classes;
  for (const auto& [name, count] : tracks) {
    require(std::ssize(name) <= kMaxNameBytes, "a class's name must have at most ", kMaxNameBytes, " bytes");
    require(count >= 2, "each class needs 2 tracks of at least ", kConfirmedRows, " rows in its boxes, but '",
            name, "' has ", count);
    classes.push_back(name);
  }
  return classes;
}

/// Cuts each class's clips into folds, or its tracks if it has only one clip, so that no fold holds all of a
/// class. Neighbours stay together, as they often share a scene.
void label_and_fold(std::span<Example> examples, const std::vector<std::string>& classes) {
  for (int label = 0; label < std::ssize(classes); ++label) {
    std::vector<Example*> members;
    for (Example& example : examples) {
      if (example.name == classes[label]) members.push_back(&example);
    }
    const bool by_clip = members.front()->clip != members.back()->clip;
    Index turn = 0;
    for (Index i = 0; i < std::ssize(members); ++i) {
      turn += i > 0 && (!by_clip || members[i]->clip != members[i - 1]->clip);
      members[i]->label = label;
      members[i]->fold = turn;
    }
    const Index turns = turn + 1, folds = std::min(Examples::kFolds, turns);
    for (Example* member : members) member->fold = member->fold * folds / turns;
  }
}

Example example_of(const History& history, const Shake& shake, std::string name, Index clip, Index group) {
  Example example{{}, std::move(name), std::ssize(history), clip, group};
  for (std::size_t i = 0; i < kPieceLengths.size(); ++i) {
    const bool already_whole = i > 0 && example.pieces[i - 1].rows() == 1;
    example.pieces[i] = already_whole
                            ? example.pieces[i - 1]
                            : piece_features(pieces_of(history, kPieceLengths[i]), shake, FeatureVersion::v2);
  }
  return example;
}

}  // namespace

Examples::Examples(std::span<const LabelledClip> clips, const TrackTrainingOptions& options) {
  Index groups = 0;
  for (Index clip = 0; clip < std::ssize(clips); ++clip) {
    const auto& [rows, truth] = clips[clip];
    const std::vector<History> histories = histories_of(rows);
    if (histories.empty()) continue;
    const bool before = std::exchange(have_extents, groups::have_extents(histories));
    require(groups == 0 || have_extents == before,
            "either all clips or none must have length, width and angle, but clip ", clip,
            " differs from those before it");
    const std::vector<std::string> names = label_tracks(rows, truth);
    const Array<Index> group = group_histories(histories, options.links);
    const Shake shake(histories, Reference::scene);
    for (Index t = 0; t < group.size(); ++t) {
      if (!names[t].empty())
        tracks.push_back(example_of(histories[t], shake, names[t], clip, groups + group[t]));
    }
    groups += group.size();
  }
  if (!options.false_tracks || std::ranges::count(tracks, kFalseTrack, &Example::name) < 2) {
    std::erase_if(tracks, [](const Example& example) { return example.name == kFalseTrack; });
  }
  classes = classes_of(clips, tracks);
  label_and_fold(tracks, classes);
}

}  // namespace dimtarget::groups
