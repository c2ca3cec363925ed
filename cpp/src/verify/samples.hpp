#pragma once

#include <deque>

#include "detect/plane_search.hpp"
#include "dimtarget/verifier.hpp"
#include "verify/features.hpp"

namespace dimtarget::verify {

/// A peak of a labelled frame.
struct Sample {
  std::array<float, kFeatures> features{};
  Index frame;
  Index object;  ///< the same for the peaks on one target, and for those that make one false detection
  float weight;  ///< in the loss
  bool is_target, in_clutter, from_variant;
  float importance = 1;  ///< a false peak's chance to be kept is in proportion to it

  float own_score() const { return features[kOwnScore]; }
};

class Objects;

/// The peaks of any number of frames, in bounded memory. Once it is full, weak false peaks give way first.
class Samples {
 public:
  static constexpr Index kMostFalsePeaks = 120'000;

  explicit Samples(const VerifierOptions& options);

  /// `variant_weight` is empty for a new frame.
  void add(const ImageView& image, std::span<const TruthBox> truth, std::optional<double> variant_weight);

  const std::deque<Sample>& all() const { return samples_; }

  /// How many peaks like it the sample stands for.
  double stands_for(const Sample& sample) const;

  // Variants do not count in these.
  Index frames = 0, targets = 0;
  double clutter_pixels = 0;  ///< of the frames that are not Gaussian, once for each sign

 private:
  std::vector<Sample> label(const Searched& frame, std::span<Candidate> peaks, Objects& objects) const;
  void keep(std::span<Sample> found, Index objects);
  bool survives(const Sample& sample) const;

  SearchPlan plan_;
  Pyramid pyramid_;
  PlaneSearch search_;
  std::deque<Sample> samples_;
  Index objects_ = 0, false_peaks_ = 0;
  double bar_ = 1;
};

}  // namespace dimtarget::verify
