#pragma once

#include "track/follower.hpp"

namespace dimtarget {

/// Links each frame's rows to tracks.
class Tracker {
 public:
  /// Sets each row's track and kStationary, and removes the rows of defects. Returns the rows that are moving
  /// through the scene.
  std::vector<Detection> link(std::vector<Detection>& rows, const Motion& motion, double elapsed,
                              Index pixels, double least_to_confirm);

  /// Ends all tracks. Their ids are not used again.
  void clear() { followers_.clear(); }

  std::vector<Track> describe(double period) const;

 private:
  Dynamics usual_dynamics() const;

  std::vector<Follower> followers_;
  std::int64_t next_id_ = 0;
  double births_ = 0;  // new tracks in a recent frame
};

}  // namespace dimtarget
