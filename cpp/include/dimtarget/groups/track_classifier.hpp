#pragma once

// From a stream's rows to "five birds and one drone".

#include <memory>
#include <optional>
#include <string_view>

#include "dimtarget/groups/tracks.hpp"

namespace dimtarget::groups {

/// The class of the tracks that follow no labelled object.
inline constexpr std::string_view kFalseTrack = "false track";

/// The class of the tracks that an UnknownRule refuses.
inline constexpr std::string_view kUnknown = "unknown";

/// When a track is called kUnknown in place of its most probable class.
struct UnknownRule {
  double least_probability = 0.4;  ///< that the class must have; 0 accepts any

  /// A track's novelty is its distance from the nearest class, over that within which 99% of the held-out
  /// training tracks lay. Infinity accepts any.
  double most_novelty = 1.1;
};

/// What a track is taken for.
struct Verdict {
  std::string name{kUnknown};
  double probability = 0;  ///< of the most probable class, even if that was refused
};

/// Where an object of a known class is in one frame. (row, col) is the centre.
struct LabelledBox {
  std::int64_t frame = 0;
  double row = 0, col = 0, height = 0, width = 0;
  std::string label{};
};

/// The class of each track: that of the boxes that hold at least half of its rows, or kFalseTrack if boxes
/// hold under a tenth. It is empty for the rest, and for unconfirmed tracks.
std::vector<std::string> label_tracks(std::span<const Detection> rows, std::span<const LabelledBox> truth);

struct LabelledClip {
  std::vector<Detection> rows;
  std::vector<LabelledBox> truth;
};

struct TrackTrainingOptions {
  bool false_tracks = true;  ///< learn kFalseTrack as a class, if the clips have at least two such tracks
  LinkOptions links{};
  Threads threads{};
  UnknownRule unknown{};  ///< the classifier keeps it
};

/// Gaussians and boosted trees on the features of a track's pieces, calibrated on clips that were held out in
/// turn.
class TrackClassifier {
 public:
  /// Needs two classes, and two confirmed tracks of each.
  static TrackClassifier train(std::span<const LabelledClip> clips, const TrackTrainingOptions& options = {});

  /// Sorted by name.
  const std::vector<std::string>& classes() const;

  /// (true class, answer): the training tracks, each judged alone while it was held out.
  const Array<Index>& confusion() const;

  /// Of the classes within the training clips' groups; none if no track there had company.
  std::optional<double> concentration() const;

  const LinkOptions& links() const;

  /// That of a file of version 1 refuses nothing.
  const UnknownRule& unknown() const;

  /// A row for each track, of zeros if it is unconfirmed. In the training prior, kFalseTrack has its share of
  /// the rows, and the other classes have equal shares.
  Evidence evidence(std::span<const Detection> rows) const;

  std::string to_bytes() const;
  static TrackClassifier from_bytes(std::string_view bytes);

  struct Model;
  const Model& model() const { return *model_; }  ///< internal

 private:
  explicit TrackClassifier(Model model);

  std::shared_ptr<const Model> model_;
};

/// What is not set comes from the classifier.
struct ClassifyOptions {
  std::vector<double> prior{};
  std::optional<double> concentration{};  ///< infinity judges each track alone
  std::optional<LinkOptions> links{};
  std::vector<double> times{};  ///< as for summarise_tracks
  Threads threads{};
  std::optional<UnknownRule> unknown{};
};

struct ClassifiedTracks {
  std::vector<Track> tracks;
  Array<Index> labels;        ///< (tracks): the most probable class; -1 if unconfirmed
  Array<double> probability;  ///< (tracks): of that class; 0 if unconfirmed
  Array<double> posterior;    ///< (tracks, classes); zeros if unconfirmed
  Array<Index> group;         ///< (tracks): as from group_tracks
  /// (groups, classes): the most tracks of the class at one time, so that a broken track counts once. Unknown
  /// tracks are left out.
  Array<Index> counts;
  std::vector<std::string> descriptions;  ///< (groups): the counts in words, with the unknown
  std::vector<std::string> names{};  ///< (tracks): the most probable class, or kUnknown; empty if unconfirmed
  Array<double> novelty{};  ///< (tracks): as in UnknownRule; 0 if unconfirmed, or from a file of version 1
};

/// Groups the tracks, and classifies each with the help of its group.
ClassifiedTracks classify_tracks(std::span<const Detection> rows, const TrackClassifier& classifier,
                                 const ClassifyOptions& options = {});

}  // namespace dimtarget::groups
