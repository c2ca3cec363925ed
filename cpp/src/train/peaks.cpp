#include "dimtarget/verifier.hpp"
#include "image/require.hpp"
#include "track/clip_search.hpp"

namespace dimtarget {
namespace {

void check(const std::vector<ImageView>& frames) {
  require(!frames.empty(), "give at least one frame");
  for (const ImageView& frame : frames) {
    require(frame.rows > 0 && frame.cols > 0 && frame.rows == frames[0].rows && frame.cols == frames[0].cols,
            "the frames must have one shape, of at least 1 x 1 pixels");
  }
}

}  // namespace

std::vector<Peak> find_peaks(const std::vector<ImageView>& frames, double least_score) {
  check(frames);
  SearchPlan plan({.threads = 1});
  plan.review.scope = Review::Scope::none;
  Summary summary;
  Pyramid still;
  ClipSearch clip(plan, {.moving_only = true});
  const Pyramid* image = &still;
  if (frames.size() == 1) {
    still.read({frames[0]}, plan.threads);
    still.build(plan.depths, plan.threads);
  } else {
    for (const ImageView& frame : frames) clip.run({frame}, {6}, {});
    image = clip.change();
    plan = plan.for_change();
  }
  if (!image || is_blank(*image, summary)) return {};
  std::vector<Peak> peaks;
  for (const Candidate& c : Engine().search(*image, plan, least_score, summary)) {
    const Standing& s = c.standing;
    peaks.push_back({c.row, c.col, c.kind == Kind::blob, c.depth, s.response, s.near, s.wide, s.isolation,
                     s.over_clutter, static_cast<float>(s.noise.normal_value(s.response)), s.noise.share,
                     c.first_score});
  }
  return peaks;
}

std::vector<PathEnd> find_paths(const std::vector<ImageView>& frames) {
  check(frames);
  ClipSearch clip(SearchPlan({.threads = 1}), {});
  std::vector<PathEnd> ends;
  for (Index i = 0; i < std::ssize(frames); ++i) {
    clip.run({frames[i]}, {6}, {});
    for (const Subject subject : {Subject::frame, Subject::change}) {
      for (const auto& [at, terms] : clip.paths_in(subject))
        ends.push_back(
            {i, at.real(), at.imag(), subject == Subject::change, terms.height, terms.travel, terms.age});
    }
  }
  return ends;
}

}  // namespace dimtarget
