#pragma once

#include <deque>

#include "detect/engine.hpp"
#include "score/model.hpp"

namespace dimtarget::train {

/// A peak of a labelled frame.
struct Sample {
  std::array<float, kFeatures> features{};
  Candidate peak;
  Index frame;
  Index object;         ///< the same for the peaks on one target, and for those that make one false detection
  float weight;         ///< in the loss
  float default_score;  ///< with no verifier
  float start_log_odds;  ///< of the model to refine
  float lead;            ///< the part of those that the trees leave alone
  bool is_target, from_variant;
  bool teaches;  ///< the trees judge it, and it is not a false peak that the noise's law accounts for
  bool reviewed;
  float importance = 1;  ///< a false peak's chance to be kept is in proportion to it
};

class Labels;

/// The peaks of any number of frames, in bounded memory. Once it is full, weak false peaks give way first.
class Samples {
 public:
  static constexpr Index kMostFalsePeaks = 160'000;

  explicit Samples(const VerifierOptions& options);

  /// `variant_weight` is empty for a new frame.
  void add(const ImageView& image, std::span<const TruthBox> truth, std::optional<double> variant_weight);

  const std::deque<Sample>& all() const { return samples_; }
  const Verifier::Model& start() const { return start_; }

  /// How many peaks like it the sample stands for.
  double stands_for(const Sample& sample) const;

  // Variants do not count in these.
  Index frames = 0, targets = 0;
  double pixels = 0;  ///< once for each sign

 private:
  void label(std::span<Candidate> peaks, Labels& labels, std::vector<Sample>& found) const;
  void keep(std::span<Sample> found, Index objects);
  bool survives(const Sample& sample) const;

  SearchPlan plan_;
  Verifier::Model start_;
  Pyramid pyramid_;
  Engine engine_;
  std::deque<Sample> samples_;
  Index objects_ = 0, false_peaks_ = 0;
  double bar_ = 1;
};

}  // namespace dimtarget::train
