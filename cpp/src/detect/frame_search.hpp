#pragma once

#include <functional>

#include "detect/bands.hpp"
#include "detect/engine.hpp"

namespace dimtarget {

/// Throws unless the frame is whole in itself and suits the options.
void check_frame(const Frame& frame, const Options& options);

/// Turns a frame of any kind into channels to search, and their rows into one table.
class FrameSearch {
 public:
  using ChannelSearch = std::function<Result(const Channel&, Budget)>;

  /// May change the rows before they are summed up. It must leave none below the least score.
  using Revision = std::function<void(Result&, double least_score)>;

  explicit FrameSearch(Options options);

  /// `main` takes the image, or its bands blended. Anomalies and the slices of a volume go to `others`.
  Result run(const Frame& frame, const ChannelSearch& main, Engine& others, const Revision& revise = {});

  void set_pfa(double pfa);
  void archive(model::Archive& archive) { archive(reducer_); }

  const Options& options() const { return options_; }
  const SearchPlan& plan() const { return plan_; }

  /// Of the last frame, if it had bands that differ; else empty.
  const Image& anomaly_distances() const { return distances_; }

 private:
  Result search_bands(const Frame& frame, double least_score, const ChannelSearch& main, Engine& others);
  Result search_volume(const Frame& frame, double least_score, Engine& others) const;

  Options options_;
  SearchPlan plan_;
  BandReducer reducer_;
  Image distances_;
};

}  // namespace dimtarget
