#include "detect/match_stage.hpp"

#include "predict/whitening.hpp"

namespace dimtarget {
namespace {

void fill(HeightMap& map, const MatchScan& scan, const MatchScan::Task& task, float sign) {
  scan.heights(task, sign, map.heights);
  map.pitch = task.noise.image()[task.depth].pitch();
  map.sigma = task.filter.shape().sigma * map.pitch;
  map.sign = sign;
  map.regions = scan.regions();
  map.noise.resize(map.regions.size());
  for (Index i = 0; i < map.regions.size(); ++i) {
    const Rect pixels = pixels_of(map.regions.cells_of(i));
    Noise& noise = map.noise[i] = scan.noise_at(task, pixels.row, pixels.col, sign);
    noise.quantum /= std::exchange(noise.deviation, 1);
  }
}

}  // namespace

Candidates MatchStage::run(const NoiseMap& noise, const SearchPlan& plan, const SearchPlan::Match& match,
                           LeastScores least, std::vector<HeightMap>* maps, double& threshold) {
  const auto& [depth, shape, share] = match;
  const Level& level = noise.image()[depth];
  std::optional<Whitening> whitening;
  std::optional<TargetShape> adapted;
  if (plan.predictor) {
    given(plan, match).predict(level, noise.image().survey(), plan.threads);
    if (plan.adapt_weights) adapted = TargetShape::from_pattern(given(plan, match).weights());
  } else {
    whitening.emplace(level, noise.is_level(), plan.threads);
  }
  const Residual& residual = whitening ? static_cast<const Residual&>(*whitening) : given(plan, match);
  const MatchedFilter filter(residual, shape, adapted ? *adapted : shape);

  const FirstScore first(plan.tables->points, filter.peak_density(level), share * noise.pixel_area(depth),
                         plan.assumed.background);
  const MatchScan::Task task{.noise = noise,
                             .depth = depth,
                             .residual = residual,
                             .filter = filter,
                             .signs = plan.signs,
                             .gate = first.gate(least.first),
                             .weights = plan.tables->point_weights,
                             .keep_images = maps || plan.threshold,
                             .threads = plan.threads};
  Candidates peaks = scan_.run(task);
  threshold = first.gate(least.reported).normal_value;
  if (maps) maps->resize(plan.signs.size());
  for (std::size_t i = 0; i < plan.signs.size(); ++i) {
    const float sign = plan.signs[i];
    if (maps) fill((*maps)[i], scan_, task, sign);
    if (plan.threshold)
      scan_.judge(task, sign, own_threshold(plan, sign), first.rate_for(least.reported), peaks);
  }
  for (Candidate& peak : peaks) first.apply(peak);
  return peaks;
}

GivenResidual& MatchStage::given(const SearchPlan& plan, const SearchPlan::Match& match) {
  const Image& centred = match.shape.shifted[TargetShape::kCentred];
  if (!given_) given_.emplace(*plan.predictor, plan.adapt_weights ? std::optional(centred) : std::nullopt);
  return *given_;
}

Threshold& MatchStage::own_threshold(const SearchPlan& plan, float sign) {
  std::unique_ptr<Threshold>& own = thresholds_[side_of(sign)];
  if (!own) own = plan.threshold->clone();
  return *own;
}

void MatchStage::archive(model::Archive& archive, const SearchPlan& plan, const SearchPlan::Match& match) {
  if (plan.predictor) given(plan, match).archive(archive);
  if (!plan.threshold) return;
  for (const float sign : plan.signs) model::archive_learnt(archive, own_threshold(plan, sign));
}

}  // namespace dimtarget
