#pragma once

// Clutter predictors that are trained on frames without labels, and their baseline. The examples use
// Bank::ring, with each frame as both the input and what is wanted. The ring's 3x3 hole must cover a target.

#include "dimtarget/learned_filter.hpp"
#include "dimtarget/predictor.hpp"

namespace dimtarget {

/// The mean of a size x size window without its central hole x hole pixels. Both are odd, or the hole is 0.
class UniformPredictor final : public Predictor {
 public:
  struct Options {
    int size = 7;
    int hole = 0;
  };

  explicit UniformPredictor(const Options& options);

  Image residual(const Image& frame, Threads threads) override;
  std::unique_ptr<Predictor> clone() const override { return std::make_unique<UniformPredictor>(*this); }

 private:
  Image kernel_;
};

/// A regression tree that splits on the ring's texture and slopes, with a linear predictor in each leaf.
class TreePredictor final : public Predictor {
 public:
  /// One tree, unless the options ask for more. Nothing is held out, whatever `options.stopping` is.
  static TreePredictor train(const filters::Examples& examples, filters::LearnOptions options = {});

  Image residual(const Image& frame, Threads threads) override;
  std::unique_ptr<Predictor> clone() const override { return std::make_unique<TreePredictor>(*this); }

  std::string to_bytes() const;
  static TreePredictor from_bytes(std::string_view bytes);

 private:
  explicit TreePredictor(filters::LearnedFilter filter) : filter_(std::move(filter)) {}

  filters::LearnedFilter filter_;
};

struct RbfOptions {
  int units = 40;       ///< the most
  double spread = 20;   ///< the distance at which a unit falls to a half
  double ridge = 1e-6;  ///< on all weights
  double goal = 0;      ///< growth stops at this root mean square training error
};

/// w0 + sum of w_j 2^(-|x - c_j|^2 / spread^2), grown as Li and Tursun do: the worst-predicted sample
/// becomes the next centre, and all weights are fitted again.
class RbfNetwork {
 public:
  /// `inputs` is (input, sample).
  static RbfNetwork fit(const Array<float>& inputs, const Array<float>& targets,
                        const RbfOptions& options = {});

  /// `inputs` is (input, sample).
  Array<float> operator()(const Array<float>& inputs) const;

  int units() const { return std::ssize(weights_); }

 private:
  friend class RbfPredictor;

  /// `count` is a whole number of the kernel's blocks.
  void add_to(float* sums, const float* const* inputs, Index count) const;

  int inputs_ = 0;
  float spread_ = 1;
  float peak_ = 0;              // w0 + sum of w_j
  std::vector<float> centres_;  // (unit, input)
  std::vector<float> weights_;
};

/// An RbfNetwork on the ring's pixels. `spread` is in units of their root mean square norm in training.
class RbfPredictor final : public Predictor {
 public:
  static constexpr Index kDefaultSamples = 6000;  ///< a good capacity for the examples

  static RbfPredictor train(const filters::Examples& examples, RbfOptions options = {});

  Image residual(const Image& frame, Threads threads) override;
  std::unique_ptr<Predictor> clone() const override { return std::make_unique<RbfPredictor>(*this); }

  int units() const { return network_.units(); }

  std::string to_bytes() const;
  static RbfPredictor from_bytes(std::string_view bytes);

 private:
  explicit RbfPredictor(RbfNetwork network) : network_(std::move(network)) {}

  RbfNetwork network_;
};

}  // namespace dimtarget
