#pragma once

#include "track/association.hpp"

namespace dimtarget {

/// Links each frame's rows to tracks.
class Tracker {
 public:
  /// What has happened since the last frame that was linked.
  struct Step {
    Motion motion;
    std::span<const TimeReading> readings;
    Index pixels;
  };

  struct Linked {
    std::vector<Index> followers;  ///< of each sighting
    std::vector<double> misfits;   ///< of the rows under each reading of the time
  };

  /// Joins the parts of each object into one of the `sightings`, and adds those to their tracks.
  Linked link(std::vector<Sighting>& sightings, const Step& step);

  /// Ends all tracks.
  void clear();

  std::span<Follower> followers() { return followers_; }
  std::span<const Follower> followers() const { return followers_; }

  void archive(model::Archive& archive);

 private:
  /// A clear row whose track did not expect it.
  struct Stray {
    Point position;
    double amplitude = 0;

    void archive(model::Archive& archive) { archive(position, amplitude); }
  };

  Novelty novelty(Index pixels) const;
  Dynamics usual_dynamics() const;
  std::vector<bool> follow_blends(std::span<const Sighting> sightings, const Association& association);
  void offer_leads(std::span<const Index> straying, const Motion& motion);

  std::vector<Follower> followers_;
  std::vector<Stray> strays_;  // of the last frame
  std::int64_t next_serial_ = 0;
  double births_ = 0, clear_births_ = 0;  // new tracks in a recent frame
};

}  // namespace dimtarget
