#pragma once

#include "track/sighting.hpp"
#include "track/trajectory.hpp"

namespace dimtarget {

/// What the trees know of a track and its latest row. None depends on the frame's size, gain or direction.
/// The shipped model refers to them by place. Means weigh the last 16 rows or so.
struct TrackTraits {
  float rows, seen;  ///< their count, and the recent share of frames that had one
  float score, mean_score, best_score, score_spread;
  std::array<float, kClues> clues, mean_clues;
  float size, size_spread, amplitude_spread, relative_error, elongation;
  float over_near, over_wide, over_far, over_grain, attachment, novelty, mean_novelty;
  float speed, jerk, straightness;      ///< through the scene
  float scene_travel, sensor_travel;    ///< from where it began, up to a limit
  float link_cost;                      ///< how badly its rows were predicted
  float neighbours, to_border, spikes;  ///< rows near it; pixels; the share of rows with kSpike
};

/// All that speaks for a track being a target, gathered row by row in constant memory.
class Evidence {
 public:
  /// How a row came to its track.
  struct Link {
    double cost;       ///< of its position, as Trajectory::Guess::cost gives it
    Point step;        ///< through the scene, from the track's last row
    Index missed;      ///< frames since that row
    Index neighbours;  ///< other rows of its frame that are near
  };

  void add(const Sighting& sighting, const Link& link);

  TrackTraits traits() const { return traits_; }

  /// The track's score if noise rules all along it, and the share of its rows where it does.
  double in_noise() const { return in_noise_; }
  float noise_share() const { return noise_share_; }

  void archive(model::Archive& archive);

 private:
  void gather(const Sighting& sighting, const Link& link);

  TrackTraits traits_{};
  double amplitude_ = 0;
  Point velocity_, travel_, origin_;
  Point mean_step_;
  double log_ratio_ = 0, in_noise_ = 0;
  Point counted_on_sensor_, counted_travel_;  // where the last row that added to the ratio was
  float noise_share_ = 0;
};

}  // namespace dimtarget
