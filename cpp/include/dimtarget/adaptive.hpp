#pragma once

// The predictors of Vasiliev and Krasheninnikov (1995) and Dementiev (2019). The neighbours of a pixel are
// the square of side 2 radius + 1 around it, mirrored at the borders. `memory`, from 0 to below 1, is the
// weight that a frame keeps when the next one comes.

#include <cstdint>

#include "dimtarget/fields_hidden.hpp"
#include "dimtarget/predictor.hpp"
#include "dimtarget/resumable.hpp"

namespace dimtarget::predictors {

inline constexpr int kMaxRadius = 3;

struct FixedOptions {
  Image weights{};  ///< 2-D, with odd sides
};

/// Predicts by the caller's weights.
class Fixed : public Resumable<Predictor, Fixed, FixedOptions> {
 public:
  explicit Fixed(Options options);
  Image residual(const Image& frame, Threads threads) override;
};

struct KnownCovarianceOptions {
  /// (frames, 4 radius + 1, 4 radius + 1). At (k, 2 radius + i, 2 radius + j) stands the covariance of a
  /// pixel with the one i rows down and j columns across, k frames earlier. Noise is included.
  Array<double> covariance{};
  std::optional<double> mean{};  ///< by default each frame's own
  std::vector<Image> history{};  ///< learnt: earlier frames less their means, latest first
};

/// That table for a separable autoregressive field of unit variance, in white noise.
Array<double> separable_covariance(const fields::PerAxis& rho, double noise_variance = 0, int radius = 1,
                                   int frames = 1, double frame_rho = 0);

/// The best linear prediction from the neighbours in this frame and in the earlier ones seen so far.
class KnownCovariance : public Resumable<Predictor, KnownCovariance, KnownCovarianceOptions> {
 public:
  explicit KnownCovariance(Options options);
  Image residual(const Image& frame, Threads threads) override;

 private:
  std::vector<std::vector<Image>> filters_;  // [earlier frames at hand][age of the frame]
};

struct TileOptions {
  int radius = 2;
  int tile = 32;  ///< about the side of a tile; the tiles share the frame evenly
  double memory = 0.5;
  bool frozen = false;      ///< keeps to what it has learnt
  Array<double> moments{};  ///< learnt: the normal equations of each tile
};

/// Least squares in each tile, on opposite neighbours averaged in pairs, with weights that sum to 1.
class TileLeastSquares : public Resumable<Predictor, TileLeastSquares, TileOptions> {
 public:
  explicit TileLeastSquares(Options options = {});
  Image residual(const Image& frame, Threads threads) override;
};

struct SegmentOptions {
  int radius = 2;
  int classes = 3;
  bool centred = true;  ///< the weights sum to 1, so that an offset changes nothing
  double memory = 0.5;
  Array<double> moments{};       ///< learnt: the normal equations of each class
  Array<std::uint8_t> labels{};  ///< learnt: the last frame's classes, from the best predicted up
};

/// Least squares in each class of pixels. The classes follow how well one predictor for the whole frame does.
class PerSegment : public Resumable<Predictor, PerSegment, SegmentOptions> {
 public:
  explicit PerSegment(Options options = {});
  Image residual(const Image& frame, Threads threads) override;
};

enum class Rule { linear, sign };

struct PseudoGradientOptions {
  int radius = 2;
  Rule rule = Rule::linear;
  std::optional<double> step{};   ///< by default 0.01 for the linear rule and 0.003 for the sign rule
  std::optional<double> decay{};  ///< after n pixels the step is divided by 1 + n / decay
  /// Centres the neighbours and scales the step by their power. Without it, this is the published rule, which
  /// suits only data of zero mean and about unit variance.
  bool stable = true;
  bool paired = true;            ///< opposite neighbours share a weight
  bool serpentine = true;        ///< odd rows are scanned backwards
  std::vector<float> weights{};  ///< learnt; starts as the mean of the neighbours
  double power = 0;              ///< learnt
  double pixels_seen = 0;        ///< learnt
};

/// Takes one step down the error's gradient at each pixel. Throws, and keeps its old weights, if it diverges.
class PseudoGradient : public Resumable<Predictor, PseudoGradient, PseudoGradientOptions> {
 public:
  explicit PseudoGradient(Options options = {});
  Image residual(const Image& frame, Threads threads) override;
};

enum class Estimator { filter, map };

struct DoublyStochasticOptions {
  Estimator estimator = Estimator::filter;
  fields::Prior prior{};
  double memory = 0.5;
  fields::PerAxis rho{};  ///< learnt, where the prior leaves it open
};

/// Whitens by the estimated local correlations, and then applies the adjoint of that filter.
class DoublyStochastic : public Resumable<Predictor, DoublyStochastic, DoublyStochasticOptions> {
 public:
  explicit DoublyStochastic(Options options = {});
  Image residual(const Image& frame, Threads threads) override;
};

enum class Training { direct, recursive };

struct ChannelOptions {
  Image target{};  ///< its shape, with odd sides of up to 21
  int margin = 1;  ///< how far the weights reach beyond it
  Training method = Training::direct;
  double step = 1e-3;  ///< of the recursion
  double memory = 0.5;
  Image weights{};          ///< learnt; of unit norm, and at first the target's shape
  Image response{};         ///< learnt: what the target adds to the residual
  Array<double> moments{};  ///< learnt: the covariance of patches of the residual
  double power = 0;         ///< learnt: the recursion's variance of the statistic
};

/// With an imperfect predictor, the target's shape is not the best weighting of the residual. This plants
/// artificial targets in a copy of each frame, and finds the weights that show them best.
class TrainingChannel {
 public:
  using Options = ChannelOptions;
  explicit TrainingChannel(Options options);

  /// The weights to correlate the residual with. It runs clones of the predictor, so call it before the
  /// predictor itself sees the frame; the artificial targets then train nothing else.
  Image update(const Predictor& predictor, const Image& frame, Threads threads = {});

  /// How many deviations the target raises the statistic by, under the present weights.
  double deflection() const;
  const Options& options() const { return options_; }

 private:
  Options options_;
};

}  // namespace dimtarget::predictors
