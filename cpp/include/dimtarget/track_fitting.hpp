#pragma once

// What bench/fit_tracks.py needs to regenerate the shipped scores of tracks.

#include <memory>

#include "dimtarget/detect.hpp"

namespace dimtarget {

class Stream;

/// Follows a clip as a Detector does, and shows every row that it links.
class TrackSampler {
 public:
  struct Samples {
    std::vector<Detection> rows;  ///< with their own scores, and with ids that count unreported tracks too
    Array<float> traits;          ///< (row, trait): what the trees get
    std::vector<float> noise_shares;
  };

  explicit TrackSampler(Options options);

  Samples push(const Frame& frame);

 private:
  std::shared_ptr<Stream> stream_;
};

/// Boosted trees that tell targets' tracks from false ones.
class TrackTrees {
 public:
  TrackTrees(const Array<float>& traits, const std::vector<int>& is_target, const std::vector<float>& weights,
             int trees, int leaves);

  std::vector<float> log_odds(const Array<float>& traits) const;

  /// The model's file. Each curve is a list of rising values and a list of their scores.
  using Curve = std::pair<std::vector<double>, std::vector<double>>;
  std::string to_bytes(const Curve& of_tracks, const Curve& of_rows) const;

 private:
  struct Trees;
  std::shared_ptr<const Trees> trees_;
};

}  // namespace dimtarget
