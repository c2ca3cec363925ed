#include "detect/residual_search.hpp"

#include <cmath>
#include <numeric>

#include "dimtarget/correlate.hpp"
#include "predict/whitening.hpp"

namespace dimtarget {
namespace {

/// The level in the frame's own units, which predictors' weights and thresholds' levels remember.
Image in_frame_units(const Level& level, const Survey& survey) {
  const Rect area = level.area();
  Image frame({area.rows, area.cols});
  area.for_each([&](Index r, Index c) { frame(r, c) = level.pixels[r][c] * survey.unit + survey.offset; });
  return frame;
}

Image whitened(const Level& level, const Whitening& whitening, double unit) {
  thread_local Patch errors;
  const Rect area = level.area();
  whitening.apply(level, area, errors);
  Image image({area.rows, area.cols});
  area.for_each([&](Index r, Index c) { image(r, c) = errors(r, c) * unit; });
  return image;
}

bool is_peak(const Image& image, Index row, Index col) {
  bool tops = true;
  (Rect::around(row, col, 1) & Rect{0, 0, image.rows(), image.cols()}).for_each([&](Index r, Index c) {
    tops &= !(image(r, c) > image(row, col));
  });
  return tops;
}

}  // namespace

ResidualSearch::ResidualSearch(const SearchPlan& plan)
    : predictor_(plan.predictor ? plan.predictor->clone() : nullptr) {
  for (const auto& [depth, shape] : plan.matches) {
    const float sigma = shape.sigma * (1 << depth);
    const Image centred =
        depth == 0 ? shape.shifted[TargetShape::kCentred] : gaussian_window(std::lround(3 * sigma), sigma);
    for (const float sign : plan.signs) {
      Judge& judge = judges_.emplace_back(Judge{centred, sigma, sign, plan.threshold->clone(), {}});
      if (plan.adapt_weights) judge.channel.emplace(predictors::ChannelOptions{.target = centred});
    }
  }
}

Candidates ResidualSearch::run(const Pyramid& pyramid, const SearchPlan& plan, double least_score,
                               Summary& summary) {
  const Level& level = pyramid[0];
  const Survey& survey = pyramid.survey();
  const Image frame = in_frame_units(level, survey);
  const auto whitening = predictor_ ? std::nullopt : std::optional(Whitening(level, false, plan.threads));
  std::vector<Image> weights;
  weights.reserve(judges_.size());
  for (Judge& judge : judges_) {
    weights.push_back(whitening       ? whitening->response(judge.shape)
                      : judge.channel ? judge.channel->update(*predictor_, frame, plan.threads)
                                      : judge.shape);
  }
  Image residual =
      whitening ? whitened(level, *whitening, survey.unit) : predictor_->residual(frame, plan.threads);
  level.area().for_each([&](Index r, Index c) { residual(r, c) *= !level.missing[r][c]; });

  const double share = 1.0 / judges_.size();
  const double rate = std::clamp(share * std::pow(10, -least_score), 1e-300, 0.1);
  Candidates found;
  for (std::size_t i = 0; i < judges_.size(); ++i) {
    const Judge& judge = judges_[i];
    Image statistic = filters::correlate(residual, weights[i], plan.threads);
    level.area().for_each(
        [&](Index r, Index c) { statistic(r, c) *= level.missing[r][c] ? NAN : judge.sign; });
    const double gain = std::inner_product(weights[i].begin(), weights[i].end(), weights[i].begin(), 0.0);
    const Decision decision = judge.threshold->decide(
        statistic, rate, survey.unit * std::sqrt(gain * survey.variance_floor()), plan.threads);
    level.area().for_each([&](Index r, Index c) {
      if (!(statistic(r, c) >= decision.level(r, c)) || !is_peak(statistic, r, c)) return;
      const float score = decision.score(statistic(r, c), r, c) + std::log10(share);
      found.push_back({.row = static_cast<double>(r),
                       .col = static_cast<double>(c),
                       .score = score,
                       .sigma = judge.sigma,
                       .sign = judge.sign});
    });
  }
  summary.background = Background::given;
  return found;
}

}  // namespace dimtarget
