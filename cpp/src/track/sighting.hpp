#pragma once

#include <array>

#include "dimtarget/detection.hpp"

namespace dimtarget {

/// The kinds of evidence in a stream.
enum Clue { kPeakInFrame, kPeakInChange, kPathInChange, kPathInFrame, kClues };

/// A row, and what else its frame says of it.
struct Sighting {
  Detection row;
  std::array<float, kClues> scores{};  ///< of each kind by itself; 0 if it has none there
  float noise_share = 1;               ///< where the best of them was found; the trees know no other rows
  float over_near = 0, over_wide = 0;  ///< the amplitude over the spread of the frame around it
  float over_far = 0, over_grain = 0;  ///< the same farther out; and over a typical step between pixels
  float attachment = 0;  ///< the highest that the frame stands just outside it, as a share of the amplitude
  float novelty = 0;     ///< the share of the amplitude that the scene does not have
  float to_border = 0;   ///< in pixels
  bool held = false;     ///< the scores in the frame are those of an earlier one
};

}  // namespace dimtarget
