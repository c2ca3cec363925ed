#pragma once

#include "track/kinematics.hpp"
#include "track/track_record.hpp"

namespace dimtarget {

/// How erratic a target has shown itself to be. New tracks start from the average of the others.
struct Dynamics {
  double log_process_noise = -3;  ///< of the variance that its velocity gains in a frame period
  double log_step = 1;            ///< of the variance of its step, if it is taken for a random walk
  double steadiness = 0;          ///< above 0 if steady motion has predicted it better than a random walk
};

/// The state of one track. It predicts by steady motion or by a random walk, whichever has done better.
class Follower {
 public:
  Follower(const Detection& first, const Dynamics& dynamics);

  void advance(const Motion& motion, double elapsed);

  /// Where it expects the target, and how far from there it would still accept one.
  Point expected() const;
  double reach(double cost_of_new) const;

  /// Below 0 if the row is more likely this target than a new one.
  double cost(const Detection& row, double cost_of_new) const;

  /// `shared` says that another target may be blended into the row.
  void observe(const Detection& row, bool shared);

  bool is_lost() const;
  bool is_established() const { return record_.count >= 4; }

  /// It has kept its place on the sensor for several frames.
  bool is_stationary() const { return frames_fixed_ >= 4; }

  /// It has kept its place exactly, while the scene moved past.
  bool is_defect() const;

  /// Writes the track's own columns into its latest row.
  void label(Detection& row, double least_to_confirm);

  const Track& record() const { return record_; }
  std::int64_t id() const { return record_.track; }
  double speed() const { return std::abs(across_.velocity); }
  const Dynamics& dynamics() const { return dynamics_; }

  /// With the predicted position and the velocity through the scene. `period` is that of the frames.
  Track describe(double period) const;

 private:
  struct Guess {
    Point position;
    double plane, variance;

    double squared_distance(const Detection& row) const;
    double cost(const Detection& row) const;
  };

  Guess steady_guess() const;
  Guess walk_guess() const;
  Guess guess() const { return dynamics_.steadiness >= 0 ? steady_guess() : walk_guess(); }

  Track record_;
  Dynamics dynamics_;
  Kinematics across_, depth_;  // `depth_` follows the plane, in a volume
  Point pan_;
  Point last_seen_;    // carried along with the scene
  double unseen_ = 0;  // frame periods since then
  double amplitude_, position_error_;
  Point anchor_, anchor_in_scene_;  // where it last moved on the sensor
  int frames_fixed_ = 0;
};

}  // namespace dimtarget
