#pragma once

#include <functional>
#include <span>

#include "detect/candidate.hpp"
#include "detect/contrast_map.hpp"

namespace dimtarget {

/// Peaks of this score or more get a second look. It is fixed, so that `pfa` changes no score.
inline constexpr float kReviewedScore = 4;

/// What the search knows of a frame, for targets of one sign.
struct Searched {
  const Pyramid& pyramid;
  std::span<const ContrastMap> maps;
  Threads threads;
};

/// A second look at all the peaks that reach kReviewedScore. It may change their scores.
using Review = std::function<void(const Searched&, std::span<Candidate>)>;

}  // namespace dimtarget
