#pragma once

// Labelled clips as tracks to learn from.

#include "groups/track_model.hpp"

namespace dimtarget::groups {

/// A track of known class.
struct Example {
  std::array<Array<float>, kPieceLengths.size()> pieces;  ///< (pieces, features), when cut to each length
  std::string name;
  Index rows, clip, group;
  int label = 0;
  Index fold = 0;
};

struct Examples {
  static constexpr Index kFolds = 5;

  Examples(std::span<const LabelledClip> clips, const TrackTrainingOptions& options);

  std::vector<Example> tracks;
  std::vector<std::string> classes;  ///< sorted
  bool have_extents = false;
};

}  // namespace dimtarget::groups
