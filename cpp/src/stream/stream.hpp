#pragma once

#include "detect/frame_search.hpp"
#include "stream/alarms.hpp"
#include "stream/clock.hpp"
#include "track/clip_search.hpp"
#include "track/tracker.hpp"

namespace dimtarget {

/// All that a Detector does with a frame: search it, link its rows, score them with their tracks, and raise
/// alarms.
class Stream {
 public:
  /// Is shown each row that is linked, before its track has a say in its score.
  using Witness = std::function<void(const Sighting&, const Follower&)>;

  explicit Stream(Options options);

  Result push(const Frame& frame, std::optional<double> time, const Witness& witness = {});

  std::vector<Track> tracks() const;
  const Alarms& alarms() const { return alarms_; }
  const Options& options() const { return search_.options(); }
  void set_pfa(double pfa) { search_.set_pfa(pfa); }

  /// Passes all but the options.
  void archive(model::Archive& archive);

 private:
  void check(const Frame& frame, std::optional<double> time) const;
  void start_afresh();
  void follow(Result& result, double least_score, const Witness& witness);
  void repeat(Result& result, double least_score);
  void report(Detection& row, Follower& follower, Index pixels);

  FrameSearch search_;
  ClipSearch clip_;
  Engine others_;
  Tracker tracker_;
  Clock clock_;
  Alarms alarms_;
  Shape shape_;
  Result last_;
  std::int64_t next_id_ = 0;
  bool interrupted_ = false;
};

}  // namespace dimtarget
