#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>

#include "model/archive.hpp"
#include "track/lapse.hpp"

namespace dimtarget {

/// The time between the images of a stream. Uneven stamps may be true, as when frames are dropped, or only
/// say when the frames arrived. A repeated frame may hide an exposure, or only fill up the frame rate. The
/// clock offers each reading, and learns from the tracks which has been right.
class Clock {
 public:
  enum Basis { kByStamps, kByFrames, kByNewFrames, kBases };
  using Readings = std::array<TimeReading, kBases>;

  /// Throws if `time` cannot be the next frame's.
  void check(std::optional<double> time) const;

  /// A frame has come.
  void tick(std::optional<double> time);

  /// Of the time since the last call of `settle`.
  const Readings& readings() const { return readings_; }
  Lapse likeliest() const;

  /// The frame was a new one. `misfits` has minus the log-likelihood of its rows under each reading.
  void settle(std::span<const double> misfits);

  std::int64_t frames() const { return frames_; }

  /// The mean of the recent steps; none until time has moved.
  std::optional<double> period() const { return period_; }

  void archive(model::Archive& archive);

 private:
  Lapse by_stamps(double step);

  std::int64_t frames_ = 0;
  std::optional<double> last_, period_;
  std::deque<double> steps_;
  Readings readings_{{{{0}, 0}, {{0}, 1}, {{0}, 2}}};
};

}  // namespace dimtarget
