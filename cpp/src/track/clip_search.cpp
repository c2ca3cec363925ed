#include "track/clip_search.hpp"

#include <cmath>

#include "noise/noise_law.hpp"
#include "track/coarse_shift.hpp"
#include "track/interlace.hpp"
#include "track/surroundings.hpp"

namespace dimtarget {
namespace {

constexpr int kSearchPeriod = 4;       // images, at the most, from one search of the whole frame to the next
constexpr float kClearInFrame = 6.5;   // a peak of this score is best measured there
constexpr float kLeastRefitted = 4.5;  // a score

bool is_measured_in_change(const Sighting& sighting) {
  const auto& scores = sighting.scores;
  return scores[kPeakInFrame] < kClearInFrame &&
         (scores[kPeakInChange] > 0 || (scores[kPeakInFrame] == 0 && scores[kPathInChange] > 0));
}

}  // namespace

ClipSearch::ClipSearch(SearchPlan plan, const Options& options, double least_followed)
    : plan_(std::move(plan)),
      change_plan_(plan_.for_change()),
      moving_only_(options.moving_only),
      camera_(options.camera),
      least_followed_(least_followed) {}

Result ClipSearch::run(const Channel& channel, Budget budget, const Lapse& lapse) {
  Result result;
  step_ = {};
  searched_ = false;
  Level& level = now_.read(channel, plan_.threads);
  if (is_blank(now_, result.summary)) {
    blank_ = blank_.then(lapse);
    in_frame_.since.images = kSearchPeriod;
    return result;
  }
  if (camera_ != Camera::fixed && !plan_.seeks_spikes) defects_.inspect(level, plan_.threads);
  now_.build(std::max(plan_.depths, coarse_depth(channel.pixels.rows, channel.pixels.cols) + 1),
             plan_.threads);
  step_.repeated = blank_.periods == 0 && repeats_last();  // its noise must not count a second time
  if (step_.repeated) return result;

  update_scene();
  result.detections = find_targets(budget, std::exchange(blank_, {0}).then(lapse), result.summary);
  if (step_.compared) join_fields(now_[0], change_[0], result.detections);
  std::swap(now_, views_.current().last);
  views_.current().images += 1;
  searched_ = true;
  return result;
}

bool ClipSearch::repeats_last() const {
  const View& view = views_.current();
  if (view.images == 0 || now_.survey().offset != view.last.survey().offset ||
      now_.survey().unit != view.last.survey().unit || now_[0].holes != view.last[0].holes)
    return false;
  const Plane<float>&now = now_[0].pixels, &before = view.last[0].pixels;
  for (Index r = 0; r < now.rows(); ++r) {
    if (!std::equal(now[r], now[r] + now.cols(), before[r])) return false;
  }
  return true;
}

void ClipSearch::update_scene() {
  const Alignment alignment = views_.face(now_, camera_, plan_.threads);
  step_ = {.motion = views_.upset().then(alignment.motion), .compared = !alignment.cut};
  SceneModel& scene = views_.current().scene;
  if (alignment.cut) return scene.start(now_[0]);
  const std::vector<Rect> learned = defects_.learn(now_.finest(), alignment.motion);
  for (const Rect& trail : learned) scene.forget(trail);
  if (!learned.empty()) now_.build(now_.depths(), plan_.threads);
  scene.update(now_, alignment, change_.derive_from(now_), plan_.threads);
  change_.build(plan_.depths, plan_.threads);
}

void ClipSearch::search(Search& search, const Fusion& fusion, double reported, Summary& summary,
                        AllClues& clues) {
  const bool of_change = search.subject == Subject::change;
  const Clue peaks = of_change ? kPeakInChange : kPeakInFrame,
             paths = of_change ? kPathInChange : kPathInFrame;
  clues[peaks] =
      search.engine.search(of_change ? change_ : now_, of_change ? change_plan_ : plan_, fusion.least(peaks),
                           summary, {{&search.maps, of_change ? &counts_ : nullptr, reported}});

  std::vector<PathFinder>& finders = views_.current().finders[of_change];
  finders.resize(search.maps.size(), PathFinder(search.subject));
  const Budget each_sign{fusion.least(paths), 1.0 / plan_.signs.size()};
  const Interval since = std::exchange(search.since, {});
  for (std::size_t i = 0; i < search.maps.size(); ++i) {
    for (const Candidate& path :
         finders[i].advance(search.maps[i], since.motion, since.lapse, each_sign.own_least()))
      clues[paths].emplace_back(path).score = each_sign.final_score(path.score);
  }
  if (!step_.compared) return;
  for (const Clue kind : {peaks, paths}) fusion.share_budget(kind, clues[kind], in_change_.engine.noise());
}

AllClues ClipSearch::find_clues(const Fusion& fusion, double reported, const Lapse& lapse, Summary& summary) {
  for (Search* search : {&in_frame_, &in_change_}) search->since.extend(step_.motion, lapse);
  AllClues clues;
  Summary of_change;
  if (step_.compared) {
    counts_ = NoiseLaw::learn(now_).counts;
    search(in_change_, fusion, reported, moving_only_ ? summary : of_change, clues);
  } else {
    in_change_.since = {};
  }
  if (moving_only_) return clues;

  // A user's stages learn from each frame, and the first frames of a scene have little in their change.
  const bool may_hold = !plan_.predictor && !plan_.threshold && !plan_.matches.empty() &&
                        !plan_.matches[0].shape.flux && views_.current().images >= kSearchPeriod &&
                        in_frame_.since.images < kSearchPeriod;
  step_.held = may_hold && held_.carry(now_, step_.motion, lapse, clues);
  held_.clear();
  if (step_.held) {
    in_frame_.engine.look_at(now_, plan_.threads);
  } else {
    search(in_frame_, fusion, reported, of_frame_, clues);
  }
  summary.threshold = of_frame_.threshold, summary.background = of_frame_.background;
  return clues;
}

bool ClipSearch::is_vouched_for(const Candidate& clue) {
  SceneModel& scene = views_.current().scene;
  if (!scene.vouches_for(now_[0], clue)) return false;
  if (clue.depth < 2 || clue.score < kLeastRefitted) return true;
  // A wide filter answers to narrower things too, and those must pass as well.
  const Spot spot = fit_spots(change_, clue)[0];
  Candidate fitted = clue;
  fitted.row = spot.row, fitted.col = spot.col, fitted.sigma = spot.sigma;
  return spot.sigma > 0.6 * clue.sigma || scene.vouches_for(now_[0], fitted);
}

std::vector<Detection> ClipSearch::find_targets(Budget budget, const Lapse& lapse, Summary& summary) {
  const double reported = budget.own_least();
  budget.least_score = std::min(budget.least_score, least_followed_);
  AllClues clues = find_clues({budget.own_least(), !moving_only_, step_.compared}, reported, lapse, summary);
  const auto is_spurious = [&](const Candidate& clue) { return !is_vouched_for(clue); };
  std::erase_if(clues[kPeakInChange], is_spurious);
  if (!step_.held) std::erase_if(clues[kPathInFrame], is_spurious);
  std::erase_if(clues[kPathInChange], [&](const Candidate& end) {
    if (is_vouched_for(end)) return false;
    const std::size_t side = end.sign != plan_.signs[0];
    if (end.standing.noise.share > 0)
      views_.current().finders[1][side].discredit(end, in_change_.maps[side].pitch);
    return true;
  });
  clues_ = clues;
  if (step_.compared) lend_support(clues, in_change_.engine.noise());

  Candidates clear, faint;
  for (std::size_t i = 0; i < clues[kPeakInFrame].size(); ++i)
    (!step_.compared || clues_[kPeakInFrame][i].score >= kClearInFrame ? clear : faint)
        .push_back(clues[kPeakInFrame][i]);
  Objects objects(now_[0], budget);
  const auto add = [&](const Search& search, Candidates& candidates, bool demote_spikes) {
    if (!candidates.empty())
      objects.add(search.engine.measurable(), std::move(candidates), demote_spikes, plan_.threads);
  };
  add(in_frame_, clear, plan_.review.demote_spikes);
  add(in_change_, clues[kPeakInChange], false);
  add(in_frame_, faint, plan_.review.demote_spikes);
  add(in_change_, clues[kPathInChange], false);
  add(in_frame_, clues[kPathInFrame], false);
  return std::move(objects).rows();
}

std::vector<Sighting> ClipSearch::sight(std::vector<Detection> rows) {
  defects_.flag(rows);
  std::vector<Sighting> sightings(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) sightings[i].row = rows[i];
  if (!searched_) return sightings;
  note_clues(clues_, sightings);
  const View& view = views_.current();
  for (Sighting& sighting : sightings) {
    if (step_.compared && is_measured_in_change(sighting))
      restore_amplitude(view.last, view.scene, change_[0], sighting.row);
    note_surroundings(view.last, view.scene, sighting);
    sighting.held = step_.held;
  }
  return sightings;
}

void ClipSearch::expect(const Sighting& sighting, Point velocity, bool is_moving) {
  if (!searched_) return;
  if (!moving_only_) held_.hold(sighting, velocity);
  const Detection& row = sighting.row;
  const float peak = std::max(sighting.scores[kPeakInFrame], sighting.scores[kPeakInChange]);
  // Only a clear spot leaves a trail, and where nothing is learned a false one would feed itself.
  if (!is_moving || !step_.compared || peak <= 6 || row.position_error >= 0.15 * row.size) return;
  View& view = views_.current();
  view.scene.unlearn(view.last[0], Rect::near(row.row, row.col, 0.5 + std::max(row.size, 0.6 * row.length)));
}

std::vector<std::pair<Point, PathTerms>> ClipSearch::paths_in(Subject subject) {
  const std::vector<PathFinder>& finders = views_.current().finders[static_cast<int>(subject)];
  if (!step_.compared || finders.empty() || (subject == Subject::frame && step_.held)) return {};
  const HeightMap& map = (subject == Subject::frame ? in_frame_ : in_change_).maps[0];
  auto paths = finders[0].in_clutter(map);
  std::erase_if(paths, [&](const auto& path) {
    const Candidate end{.kind = Kind::path,
                        .row = path.first.real(),
                        .col = path.first.imag(),
                        .sigma = map.sigma,
                        .sign = map.sign};
    return !views_.current().scene.vouches_for(views_.current().last[0], end);
  });
  return paths;
}

void ClipSearch::archive(model::Archive& archive, const Rect& area) {
  views_.archive(archive, area);
  defects_.archive(archive, area);
  in_frame_.engine.archive(archive, plan_);
  in_change_.engine.archive(archive, change_plan_);
  archive(blank_, held_, in_frame_.since, of_frame_.threshold, of_frame_.background);
}

}  // namespace dimtarget
