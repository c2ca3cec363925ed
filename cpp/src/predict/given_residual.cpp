#include "predict/given_residual.hpp"

namespace dimtarget {

GivenResidual::GivenResidual(const Predictor& predictor, const std::optional<Image>& target)
    : predictor_(predictor.clone()) {
  if (target) channel_.emplace(predictors::ChannelOptions{.target = *target});
}

void GivenResidual::predict(const Level& level, const Survey& survey, Threads threads) {
  // Predictors remember the frame's own units.
  const Rect area = level.area();
  Image frame({area.rows, area.cols});
  area.for_each([&](Index r, Index c) { frame(r, c) = level.pixels[r][c] * survey.unit + survey.offset; });
  if (channel_) weights_ = channel_->update(*predictor_, frame, threads);
  errors_ = predictor_->residual(frame, threads);
  area.for_each([&](Index r, Index c) {
    errors_(r, c) = level.missing[r][c]
                        ? 0
                        : std::fmin(std::fmax(errors_(r, c) / survey.unit, -kValueLimit), kValueLimit);
  });
}

void GivenResidual::archive(model::Archive& archive) {
  model::archive_learnt(archive, *predictor_);
  if (!channel_) return;
  predictors::ChannelOptions options = channel_->options();
  archive(options.weights, options.response, options.moments, options.power);
  if (archive.is_reading()) channel_.emplace(std::move(options));
}

void GivenResidual::apply(const Level& level, const Rect& window, Patch& errors) const {
  const Rect inside = window & level.area();
  errors.cover(window);
  errors.zero_outside(inside);
  image_kernels().convert(ImageView(errors_).crop(inside.row, inside.col, inside.rows, inside.cols), 0, 1,
                          errors.at(inside.row, inside.col));
}

Image GivenResidual::response(const Image& shape) const {
  Image padded({shape.rows() + 2 * kReach, shape.cols() + 2 * kReach}, 0);
  image_kernels().convert(shape, 0, 1, rows_of(padded).at(kReach, kReach));
  return padded;
}

}  // namespace dimtarget
