#include "detect/still_search.hpp"

#include "detect/targets.hpp"

namespace dimtarget {

bool is_blank(const Pyramid& frame, Summary& summary) {
  summary.valid_pixels = frame[0].valid_pixels();
  if (!frame.survey().constant) return false;
  summary.reason = summary.valid_pixels > 0 ? "the frame is constant" : "every pixel is masked or not finite";
  return true;
}

Result StillSearch::run(const ImageView& pixels, const std::optional<ImageView>& mask, const SearchPlan& plan,
                        double least_score) {
  // Vectors run along rows, so a narrow strip is searched lying down.
  if (pixels.cols < 2 * kMaxLanes && pixels.rows > 4 * pixels.cols && !plan.threshold &&
      (plan.matches.empty() || !plan.matches[0].shape.flux)) {
    Result result =
        run(pixels.transposed(), mask ? std::optional(mask->transposed()) : std::nullopt, plan, least_score);
    for (Detection& row : result.detections) std::swap(row.row, row.col);
    return result;
  }
  Result result;
  pyramid_.read(pixels, mask, plan.threads);
  if (is_blank(pyramid_, result.summary)) return result;
  pyramid_.build(plan.depths, plan.threads);
  Targets targets(pyramid_[0]);
  targets.add(pyramid_, search_.run(pyramid_, plan, least_score, result.summary), plan.threads);
  result.detections = std::move(targets).rows();
  return result;
}

}  // namespace dimtarget
