#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "noise/noise.hpp"

namespace dimtarget {

enum class Kind {
  point,    ///< a peak of a filter that is matched to a Gaussian spot
  pattern,  ///< a peak of a filter that is matched to the user's template
  blob,     ///< a peak of the contrast
  path,     ///< the end of a path through several frames
};

/// How a peak stands against its background, in the units of its filter's output.
struct Standing {
  float response = 0;
  float side_lobe = 0;  ///< the part of it that a neighbour of the other sign may have caused
  Noise noise;
  float near = 1, wide = 1;  ///< the root mean square of the clutter beside it, and farther out
  float isolation = 1;       ///< 1 if the image falls away on all sides; 0 on a ridge, an edge or a corner
  float company = 0;         ///< 1 if it is a clear spot, and what is loud around it are spots too
  float coverage = 1;        ///< the share of its filter's window that has valid pixels

  float over_clutter = 0;  ///< the response over the clutter, lowered for lack of isolation and coverage
  float over_noise = 0;    ///< the response less what a bright neighbour or a ridge may have added

  std::optional<float> given_score{};  ///< from a Threshold object, in place of the noise's law
};

/// A place that may hold a target. Several may lie on one.
struct Candidate {
  Kind kind = Kind::point;
  int depth = 0;   ///< of the level that it was found on
  double row = 0;  ///< in pixels of the frame
  double col = 0;
  float sigma = 0;  ///< the deviation of the Gaussian spot that its filter answers to, in pixels of the frame
  float sign = 1;   ///< -1 for a dark target
  Standing standing{};

  // A pattern is measured by its own match. A path knows its position from several frames.
  float position_error = 0;
  float amplitude = 0, flux = 0;

  // The scorer fills these in.
  float noise_score = 0;    ///< what the noise alone allows
  float clutter_score = 0;  ///< what it would get if structure ruled
  float first_score = 0;    ///< before the trees
  float score = 0;
  bool spike = false;  ///< and so not judged by the trees
};

using Candidates = std::vector<Candidate>;

/// What a peak needs for its score to matter. A scan may return peaks that fall short.
struct Gate {
  float normal_value = 0;  ///< of its response in the noise
  float over_clutter = 0;  ///< unless noise rules there
};

/// The weights of the terms of log(over_clutter).
struct ClutterWeights {
  float near;       ///< `wide` has the rest
  float isolation;  ///< on 1 - isolation

  /// The weighted geometric mean of the near and the wide clutter.
  float clutter_of(const Standing& s) const { return s.wide * std::pow(s.near / s.wide, near); }
};

}  // namespace dimtarget
