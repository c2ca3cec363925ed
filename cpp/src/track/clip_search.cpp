#include "track/clip_search.hpp"

#include <cmath>

#include "detect/still_search.hpp"
#include "detect/targets.hpp"
#include "track/coarse_shift.hpp"
#include "track/fusion.hpp"

namespace dimtarget {

Result ClipSearch::run(const ImageView& pixels, const std::optional<ImageView>& mask, double least_score,
                       double elapsed) {
  Result result;
  step_ = {};
  has_change_ = false;
  skipped_ += elapsed;
  Level& level = now_.read(pixels, mask, plan_.threads);
  if (is_blank(now_, result.summary)) return result;
  defects_.inspect(level, plan_.threads);
  now_.build(std::max(plan_.depths, coarse_depth(pixels.rows, pixels.cols) + 1), plan_.threads);
  if (repeats_last()) return last_;  // its noise must not count as evidence a second time

  update_scene();
  result.detections = find_targets(least_score, std::exchange(skipped_, 0), result.summary);
  std::swap(now_, before_);
  return last_ = result;
}

bool ClipSearch::repeats_last() const {
  if (!started_ || now_.survey().offset != before_.survey().offset ||
      now_.survey().unit != before_.survey().unit)
    return false;
  const Plane<float>&now = now_[0].pixels, &before = before_[0].pixels;
  for (Index r = 0; r < now.rows(); ++r) {
    if (!std::equal(now[r], now[r] + now.cols(), before[r])) return false;
  }
  return true;
}

void ClipSearch::update_scene() {
  const Alignment alignment = started_ ? align(before_, scene_.mean(), now_) : Alignment{};
  step_ = {alignment.cut ? Motion{} : alignment.motion, alignment.cut};
  has_change_ = std::exchange(started_, true) && !alignment.cut;
  if (!has_change_) {
    scene_.start(now_[0]);
    in_frame_.forget_paths();
    in_change_.forget_paths();
    return;
  }
  const std::vector<Rect> learned = defects_.learn(now_.finest(), alignment.motion);
  for (const Rect& trail : learned) scene_.forget(trail);
  if (!learned.empty()) now_.build(now_.depths(), plan_.threads);
  scene_.update(now_[0], alignment, change_.derive_from(now_), plan_.threads);
  change_.build(plan_.depths, plan_.threads);
}

std::vector<Detection> ClipSearch::find_targets(double least_score, double elapsed, Summary& summary) {
  const Fusion fusion(least_score, !moving_only_, has_change_, !in_change_.is_gaussian());
  AllEvidence evidence;
  const auto search = [&](PathSearch& in, const Pyramid& image, Evidence peaks, Evidence paths) {
    auto found =
        in.run(image, plan_, fusion.least(peaks), fusion.least(paths), step_.motion, elapsed, summary);
    evidence[peaks] = std::move(found.peaks);
    evidence[paths] = std::move(found.paths);
  };
  if (has_change_) search(in_change_, change_, kPeakInChange, kPathInChange);
  if (!moving_only_) search(in_frame_, now_, kPeakInFrame, kPathInFrame);
  for (const Evidence kind : {kPeakInChange, kPathInChange, kPathInFrame}) {
    std::erase_if(evidence[kind],
                  [&](const Candidate& c) { return !scene_.vouches_for(now_[0], {c.row, c.col}, c.sigma); });
  }
  fusion.apply(evidence);

  Targets targets(now_[0]);
  for (const Evidence kind : {kPeakInFrame, kPeakInChange, kPathInChange, kPathInFrame}) {
    targets.add(kind == kPeakInChange || kind == kPathInChange ? change_ : now_, std::move(evidence[kind]),
                plan_.threads);
  }
  return std::move(targets).rows();
}

void ClipSearch::mark_moving(const std::vector<Detection>& rows) {
  if (!has_change_) return;
  for (const Detection& row : rows) {
    // Only a clear spot leaves a trail, and where nothing is learned a false one would feed itself.
    if (row.score > 6 && row.position_error < 0.07 * row.size)
      scene_.unlearn(before_[0],
                     Rect::around(std::lround(row.row), std::lround(row.col), std::lround(0.5 + row.size)));
  }
}

}  // namespace dimtarget
