#pragma once

#include "dimtarget/adaptive.hpp"
#include "model/archive.hpp"
#include "predict/residual.hpp"

namespace dimtarget {

/// The residual of a Predictor object. It keeps a copy of the predictor, which carries on from frame to
/// frame.
class GivenResidual final : public Residual {
 public:
  /// With a `target`, a training channel learns the weights that show it best.
  GivenResidual(const Predictor& predictor, const std::optional<Image>& target);

  void predict(const Level& level, const Survey& survey, Threads threads);

  /// The training channel's; empty without one.
  const Image& weights() const { return weights_; }

  void apply(const Level& level, const Rect& window, Patch& errors) const override;

  /// The shape itself, as in the published methods.
  Image response(const Image& shape) const override;
  float noise_gain() const override { return 1; }

  void archive(model::Archive& archive);

 private:
  std::unique_ptr<Predictor> predictor_;
  std::optional<predictors::TrainingChannel> channel_;
  Image errors_, weights_;
};

}  // namespace dimtarget
