#include "track/clip_search.hpp"

#include <cmath>

#include "noise/noise_law.hpp"
#include "track/coarse_shift.hpp"
#include "track/fusion.hpp"

namespace dimtarget {

ClipSearch::ClipSearch(SearchPlan plan, bool moving_only)
    : plan_(std::move(plan)), change_plan_(plan_.for_change()), moving_only_(moving_only) {}

Result ClipSearch::run(const Channel& channel, Budget budget, double elapsed) {
  Result result;
  step_ = {};
  has_change_ = false;
  skipped_ += elapsed;
  Level& level = now_.read(channel, plan_.threads);
  if (is_blank(now_, result.summary)) return result;
  defects_.inspect(level, plan_.threads);
  now_.build(std::max(plan_.depths, coarse_depth(channel.pixels.rows, channel.pixels.cols) + 1),
             plan_.threads);
  if (repeats_last()) return last_;  // its noise must not count as evidence a second time

  update_scene();
  result.detections = find_targets(budget, std::exchange(skipped_, 0), result.summary);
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
    in_frame_.finders.clear();
    in_change_.finders.clear();
    return;
  }
  const std::vector<Rect> learned = defects_.learn(now_.finest(), alignment.motion);
  for (const Rect& trail : learned) scene_.forget(trail);
  if (!learned.empty()) now_.build(now_.depths(), plan_.threads);
  scene_.update(now_[0], alignment, change_.derive_from(now_), plan_.threads);
  change_.build(plan_.depths, plan_.threads);
}

Candidates ClipSearch::follow_paths(History& history, double least_score, double elapsed) const {
  history.finders.resize(history.maps.size(), PathFinder(history.subject));
  const Budget each_sign{least_score, 1.0 / plan_.signs.size()};
  Candidates paths;
  for (std::size_t i = 0; i < history.maps.size(); ++i) {
    for (const Candidate& path :
         history.finders[i].advance(history.maps[i], step_.motion, elapsed, each_sign.own_least()))
      paths.emplace_back(path).score = each_sign.final_score(path.score);
  }
  return paths;
}

std::vector<Detection> ClipSearch::find_targets(Budget budget, double elapsed, Summary& summary) {
  const Fusion fusion(budget.own_least(), !moving_only_, has_change_);
  AllEvidence evidence;
  if (!moving_only_) {
    evidence[kPeakInFrame] =
        in_frame_.engine.search(now_, plan_, fusion.least(kPeakInFrame), summary, {{&in_frame_.maps}});
    evidence[kPathInFrame] = follow_paths(in_frame_, fusion.least(kPathInFrame), elapsed);
  }
  if (has_change_) {
    const Counts counts = moving_only_ ? NoiseLaw::learn(now_).counts : in_frame_.engine.noise().counts();
    Summary of_change;
    evidence[kPeakInChange] =
        in_change_.engine.search(change_, change_plan_, fusion.least(kPeakInChange),
                                 moving_only_ ? summary : of_change, {{&in_change_.maps, &counts}});
    evidence[kPathInChange] = follow_paths(in_change_, fusion.least(kPathInChange), elapsed);
  }
  for (const Evidence kind : {kPeakInChange, kPathInChange, kPathInFrame}) {
    std::erase_if(evidence[kind],
                  [&](const Candidate& c) { return !scene_.vouches_for(now_[0], {c.row, c.col}, c.sigma); });
  }
  if (has_change_) fusion.apply(evidence, in_change_.engine.noise());

  Objects objects(now_[0], budget);
  for (const Evidence kind : {kPeakInFrame, kPeakInChange, kPathInChange, kPathInFrame}) {
    if (evidence[kind].empty()) continue;
    const bool in_change = kind == kPeakInChange || kind == kPathInChange;
    objects.add((in_change ? in_change_ : in_frame_).engine.measurable(), std::move(evidence[kind]),
                kind == kPeakInFrame && plan_.review.demote_spikes, plan_.threads);
  }
  return std::move(objects).rows();
}

std::vector<std::pair<Point, PathTerms>> ClipSearch::paths_in(Subject subject) {
  const History& history = subject == Subject::frame ? in_frame_ : in_change_;
  if (!has_change_ || history.finders.empty()) return {};
  auto paths = history.finders[0].in_clutter(history.maps[0]);
  std::erase_if(paths, [&](const auto& path) {
    return !scene_.vouches_for(before_[0], path.first, history.maps[0].sigma);
  });
  return paths;
}

void ClipSearch::mark_moving(const std::vector<Detection>& rows) {
  if (!has_change_) return;
  for (const Detection& row : rows) {
    // Only a clear spot leaves a trail, and where nothing is learned a false one would feed itself.
    if (row.score > 6 && row.position_error < 0.07 * row.size)
      scene_.unlearn(before_[0], Rect::near(row.row, row.col, 0.5 + row.size));
  }
}

}  // namespace dimtarget
