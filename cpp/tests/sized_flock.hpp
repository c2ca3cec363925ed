#pragma once

#include "dimtarget/groups/track_classifier.hpp"

/// Targets of the given sizes that fly side by side. Those under 3 px are birds, and the rest drones.
inline dimtarget::groups::LabelledClip sized_flock(const std::vector<double>& sizes) {
  dimtarget::groups::LabelledClip clip;
  for (int track = 0; track < std::ssize(sizes); ++track) {
    for (int frame = 0; frame < 10; ++frame) {
      const double row = 15.0 * track, col = frame, size = sizes[track];
      clip.rows.push_back({.frame = frame, .row = row, .col = col, .size = size, .track = track});
      clip.truth.push_back({frame, row, col, size, size, size < 3 ? "bird" : "drone"});
    }
  }
  return clip;
}
