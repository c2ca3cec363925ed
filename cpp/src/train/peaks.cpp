#include "detect/engine.hpp"
#include "dimtarget/verifier.hpp"

namespace dimtarget {

std::vector<Peak> find_peaks(const ImageView& image, double least_score) {
  SearchPlan plan({.threads = 1});
  plan.reviewed = false;
  Pyramid pyramid;
  Summary summary;
  pyramid.read({image}, plan.threads);
  if (is_blank(pyramid, summary)) return {};
  pyramid.build(plan.depths, plan.threads);
  std::vector<Peak> peaks;
  for (const Candidate& c : Engine().search(pyramid, plan, least_score, summary)) {
    const Standing& s = c.standing;
    peaks.push_back({c.row, c.col, c.kind == Kind::blob, c.depth, s.response, s.near, s.wide, s.isolation, s.over_clutter,
                     static_cast<float>(s.noise.normal_value(s.response)), s.noise.share, c.first_score});
  }
  return peaks;
}

}  // namespace dimtarget
