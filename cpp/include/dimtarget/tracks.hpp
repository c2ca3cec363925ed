#pragma once

#include <span>

#include "dimtarget/detection.hpp"

namespace dimtarget {

/// One target through a stream.
struct Track {
  std::int64_t track = 0;
  std::int64_t first_frame = 0;
  std::int64_t last_frame = 0;  ///< in which it was seen
  std::int64_t count = 0;       ///< of frames in which it was seen
  double plane = 0;
  double row = 0;  ///< the latest position
  double col = 0;
  double plane_velocity = 0;
  double row_velocity = 0;  ///< through the scene, in pixels per unit of time; per frame without times
  double col_velocity = 0;
  double score = 0;      ///< the highest
  double amplitude = 0;  ///< the mean
  double size = 0;       ///< the mean
  double track_score = 0;
  bool confirmed = false;  ///< it has raised an alarm
};

/// One entry for each track in `rows`, by rising id. Velocities are least-squares slopes of the positions
/// less the pan. `times`, if given, holds the time of each frame from 0.
std::vector<Track> summarise_tracks(std::span<const Detection> rows, std::span<const double> times = {});

}  // namespace dimtarget
