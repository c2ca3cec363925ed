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
