#pragma once

#include "detect/frame_search.hpp"
#include "groups/live_classifier.hpp"
#include "stream/alarms.hpp"
#include "stream/clock.hpp"
#include "track/clip_search.hpp"
#include "track/tracker.hpp"

namespace dimtarget {

/// All that a Detector does with a frame: search it, link its rows, score them with their tracks, and raise
/// alarms.
class Stream {
 public:
  /// Takes each row that is linked, in place of the scoring and the report.
  using Witness = std::function<void(const Sighting&, const Follower&)>;

  explicit Stream(Options options);

  Result push(const Frame& frame, std::optional<double> time, const Witness& witness = {});

  std::vector<Track> tracks() const;
  groups::Verdict verdict(std::int64_t track) const;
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
  void classify(std::span<const Detection> rows, const std::vector<Track>& live);
  void report(Detection& row, Follower& follower, Index pixels);

  FrameSearch search_;
  ClipSearch clip_;
  Engine others_;
  Tracker tracker_;
  Clock clock_;
  Alarms alarms_;
  std::optional<groups::LiveClassifier> classes_;
  Shape shape_;
  Result last_;
  std::int64_t next_id_ = 0;
  bool interrupted_ = false;
};

}  // namespace dimtarget
