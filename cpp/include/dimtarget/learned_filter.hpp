#pragma once

#include <span>
#include <string_view>

#include "dimtarget/features.hpp"

namespace dimtarget::filters {

/// A local image filter made of regression trees with linear leaves. Copies share one unchanging model.
class LearnedFilter {
 public:
  struct Model;
  explicit LearnedFilter(Model model);

  /// A pixel that is not finite gives NaN, and its neighbours see the mean of the finite pixels around it.
  Image operator()(const ImageView& image, Threads threads = {}) const;

  const FeatureSet& features() const;

  /// The number of leaves in each tree. A boosted filter starts with a linear model: a tree of one leaf.
  std::vector<int> leaves() const;

  /// Operations per pixel: 2 for the integral image, 4 a box, 1 for each step that combines boxes, and
  /// for each tree twice the number of features plus the mean depth of the training pixels.
  double cost() const;

  std::string to_bytes() const;
  static LearnedFilter from_bytes(std::string_view bytes);

  const Model& model() const { return *model_; }

 private:
  std::shared_ptr<const Model> model_;
};

/// How to decide whether one more feature helps.
enum class Stopping {
  blocks,    ///< a paired t test over held-out blocks; a feature that fails is skipped
  interval,  ///< Kopenkov's rule: random splits until two intervals separate; the first failure ends growth
  none,      ///< take every feature that the budget allows, and hold nothing out
};

struct LearnOptions {
  std::optional<double> budget{};  ///< the most that LearnedFilter::cost() may be
  Stopping stopping = Stopping::blocks;
  std::optional<int> trees{};          ///< the most; if empty, one tree or up to 16, whichever does better
  std::optional<int> leaves{};         ///< in a tree; if empty, 64 in one and 16 if boosted (ring bank: 8)
  std::optional<int> max_depth{};      ///< of a leaf
  std::optional<Index> min_samples{};  ///< in a leaf; if empty, 200 (ring bank: 1000)
  std::optional<double> ridge{};       ///< on standardised features; if empty, 1 (ring bank: 100)
  std::optional<double> rate{};        ///< scales each tree; if empty, 1 / sqrt(trees)
  Threads threads{};
};

/// One model's mean squared error on held-out pixels, and its operations per pixel.
struct Trial {
  int step = 0;  ///< the feature added, the depth allowed or the number of boosted trees
  double error = 0;
  double cost = 0;
  bool kept = false;
  double evidence = 0;  ///< for a feature: Student's t, or the splits that the interval rule asks for
};

/// With Stopping::none, only `samples` is set.
struct Report {
  Index samples = 0;
  std::optional<double> error{};  ///< held out, for the settings that were kept
  std::vector<Trial> features{};  ///< one tree of up to 32 leaves, as each candidate is added
  bool restored = false;  ///< whether the skipped features came back, because together they helped boosting
  std::vector<Trial> depths{};  ///< one tree on the features that growth kept
  std::vector<Trial> stages{};  ///< the boosted trees, on those or the restored features
};

struct Learned {
  LearnedFilter filter;
  Report report;
};

/// Fits a filter that turns the examples' inputs into what is wanted, by least squares.
Learned learn(const Examples& examples, const LearnOptions& options = {});

/// The statistic of Stopping::blocks: mean / standard error, for two or more paired differences.
double paired_t(std::span<const double> differences);

/// The statistic of Stopping::interval: how many splits separate the 95% intervals of two mean error counts.
double splits_to_separate(double errors, double other_errors);

}  // namespace dimtarget::filters
