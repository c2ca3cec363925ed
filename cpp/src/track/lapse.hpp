#pragma once

#include "model/archive.hpp"

namespace dimtarget {

/// The time from one image to a later one. It is counted in frame periods, and the period is an estimate.
struct Lapse {
  double periods = 1;
  double stretch = 1;  ///< the period now, over the one that the earlier image's velocities refer to

  Lapse then(const Lapse& next) const {
    return {periods / next.stretch + next.periods, stretch * next.stretch};
  }
  bool operator==(const Lapse&) const = default;
  void archive(model::Archive& archive) { archive(periods, stretch); }
};

/// One of the ways to read the time stamps.
struct TimeReading {
  Lapse lapse;
  double cost = 0;  ///< minus the log of its likelihood, up to a constant
};

}  // namespace dimtarget
