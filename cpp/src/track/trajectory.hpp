#pragma once

#include <vector>

#include "dimtarget/detection.hpp"
#include "track/kinematics.hpp"

namespace dimtarget {

inline Point position_of(const Detection& row) { return {row.row, row.col}; }

/// How erratic a target has shown itself to be. New tracks start from the average of the others.
struct Dynamics {
  double log_process_noise = -3;  ///< of the variance that its velocity gains in a frame period
  double log_step = 1;            ///< of the variance of its step, if it is taken for a random walk
  double steadiness = 0;          ///< above 0 if steady motion has predicted it better than a random walk
};

/// Where a target has been, and the places where it may be next.
class Trajectory {
 public:
  enum class Course {
    usual,   ///< steady motion or a random walk, whichever has predicted it better
    turn,    ///< its last step again, give or take a good part of its speed
    former,  ///< the steady motion that it left: the picture may have frozen, or the track strayed
    lead,    ///< on from some row of the frame before, which may have been this target
    jump,    ///< anywhere near
  };

  /// One part of the prediction. Errors follow Student's law, whose tails allow for surprises.
  struct Guess {
    Course course;
    Point position;
    double plane, variance;
    double prior = 0;  ///< minus the log of the part's weight

    double squared_distance(const Detection& row) const;

    /// Minus the log of 2 pi times the density at the row.
    double cost(const Detection& row) const;

    /// How far away a row can cost less than `most`.
    double reach(double most) const;
  };

  Trajectory() = default;
  Trajectory(const Detection& first, const Dynamics& dynamics);

  void advance(const Motion& motion, const Lapse& lapse);

  Guess usual() const { return dynamics_.steadiness >= 0 ? steady() : walk(); }
  std::vector<Guess> guesses() const;

  /// A row that is `crowded` may be pulled aside by a neighbour, so it teaches little.
  void observe(const Detection& row, Course course, bool crowded);

  /// Moves along with a row that it shares with other targets. Their places relative to each other go on as
  /// they were, which tells them apart when they part.
  void shift(Point by);

  /// Offers an earlier place of the target, one lapse before its last.
  void add_lead(Point earlier);

  Point velocity() const { return across_.velocity; }  ///< through the scene, for each frame period
  double plane_velocity() const { return depth_.velocity.real(); }
  Point last_seen() const { return last_seen_; }  ///< carried along with the scene
  Point pan() const { return pan_; }

  /// It has come a pixel or more through the scene in its last rows.
  bool is_moving() const;

  const Dynamics& dynamics() const { return dynamics_; }

  void archive(model::Archive& archive);

 private:
  static constexpr std::int32_t kRowsAtRest = 20;

  struct Former {
    Kinematics state;
    double process_noise = 0;
    int age = 0;

    void archive(model::Archive& archive) { archive(state, process_noise, age); }
  };

  Guess steady() const;
  Guess walk() const;
  void learn_dynamics(const Detection& row);

  Dynamics dynamics_;
  Kinematics across_, depth_;  // `depth_` follows the plane, in a volume
  Kinematics straight_;        // has a long memory, so it knows a steady velocity better
  std::optional<Former> former_;
  Point last_seen_, last_step_, pan_;  // the step is for one period
  std::vector<Point> leads_;           // so are these
  Point anchor_;                       // in the scene, where it last moved
  std::int32_t rows_at_anchor_ = kRowsAtRest;
  double last_plane_ = 0;
  double unseen_ = 0, last_lapse_ = 1;  // in periods
  std::int64_t count_ = 1;
};

}  // namespace dimtarget
