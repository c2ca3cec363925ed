#pragma once

#include "image/pyramid.hpp"
#include "match/candidate.hpp"
#include "objects/object_list.hpp"

namespace dimtarget {

inline constexpr double kNarrowestSigma = 0.35;  ///< of a spot of one pixel

/// As in Detection.
struct Extent {
  double length = 0, width = 0, angle = 0;
};

/// A round Gaussian on a sloping background, in pixels of the frame and in the survey's units.
struct Spot {
  double row, col;
  double sigma;
  double amplitude, flux;            ///< positive if the spot has the candidate's sign
  double background;                 ///< times the candidate's sign
  double position_error;             ///< the standard error along each axis
  std::optional<Moments> moments{};  ///< of an object that is not round
  Extent extent{};
};

/// The level on which a deviation is 1 to 2 pixels.
int depth_for(const Pyramid& pyramid, double sigma);

/// What averaging blocks of pixels adds to a spot's variance, in pixels of the frame. It keeps the flux.
inline double level_blur(const Level& level) { return (level.pitch() * level.pitch() - 1) / 12; }

/// Fits the spot at a candidate by least squares, on the level where it is 1 to 2 pixels in deviation.
/// Gives two spots if the candidate is a blend of two.
std::vector<Spot> fit_spots(const Pyramid& pyramid, const Candidate& candidate);

}  // namespace dimtarget
