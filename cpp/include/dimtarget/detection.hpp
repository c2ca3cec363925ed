#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget {

/// The full width at half maximum of a Gaussian of deviation 1.
inline constexpr double kWidthPerSigma = 2.354820045030949;

enum Flag : std::uint32_t {
  kEdge = 1,        ///< the frame's border cuts the target
  kMasked = 2,      ///< ignored pixels lie on the target
  kSaturated = 4,   ///< the target has a flat top at the frame's extreme value
  kStationary = 8,  ///< it has not moved on the sensor, so it may be a defect
  kSpike = 16,      ///< it is narrower than any optics would make it
  kConfirmed = 32,  ///< its track has raised an alarm
};

/// One target in one frame. (0, 0) is the first pixel's centre.
struct Detection {
  std::int64_t frame = 0;
  double plane = 0;  ///< in a volume
  double row = 0;
  double col = 0;
  double score = 0;           ///< -log10 of the smallest pfa that would report it
  double amplitude = 0;       ///< the peak above the background, in the frame's units; negative if dark
  double flux = 0;            ///< the sum above the background
  double size = 0;            ///< the full width at half maximum, in pixels
  double position_error = 0;  ///< the standard error of `row` and of `col`
  std::int64_t track = -1;    ///< the same for one target throughout a stream; -1 in a still
  std::uint32_t flags = 0;

  /// -log10 of the rate, per pixel and frame, at which false tracks gather as much evidence as this row's
  /// track has so far. 0 in a still.
  double track_score = 0;

  /// How far the camera has carried the scene at this place since the track began. `row - pan_row` and
  /// `col - pan_col` trace the target's way through the scene.
  double pan_row = 0;
  double pan_col = 0;

  double length = 0;  ///< the full width at half maximum along the longest axis, in pixels
  double width = 0;   ///< the same across it
  double angle = 0;   ///< of the longest axis, in degrees from rising `col` towards rising `row`: -90 to 90
};

/// What rules the background.
enum class Background {
  automatic,  ///< as an option: test each place
  gaussian,   ///< noise of a known law: white or correlated, photon counts or speckle
  clutter,    ///< structure, with the heavy tails of real scenes
  given,      ///< in a summary only: a Threshold object took the place of the noise's law
};

struct Summary {
  Index valid_pixels = 0;
  double expected_false = 0;  ///< pfa * valid_pixels
  double threshold = 0;  ///< how many deviations the best-matched filter had to exceed, where noise rules
  Background background = Background::automatic;  ///< of most of the frame
  bool crowded = false;  ///< there is more than one row in 400 pixels, so some may be blends
  std::string reason;    ///< why there are no detections, if there are none
};

struct Result {
  std::vector<Detection> detections;  ///< strongest first
  Summary summary;
};

}  // namespace dimtarget
