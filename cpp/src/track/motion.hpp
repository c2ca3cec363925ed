#pragma once

#include <complex>

namespace dimtarget {

/// A position or a step: row + i col.
using Point = std::complex<double>;

/// How the scene moved between two frames: a shift, with a turn and a zoom as one complex factor.
struct Motion {
  Point factor = 1;
  Point shift = 0;

  /// Where a point of the earlier frame now lies.
  Point operator()(Point before) const { return factor * before + shift; }
  Motion inverse() const { return {1.0 / factor, -shift / factor}; }
  Motion then(const Motion& next) const { return {next.factor * factor, next(shift)}; }
  bool operator==(const Motion&) const = default;
};

}  // namespace dimtarget
