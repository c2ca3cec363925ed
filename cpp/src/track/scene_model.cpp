#include "track/scene_model.hpp"

#include <cmath>

#include "image/parallel.hpp"
#include "track/resample.hpp"
#include "track/residue.hpp"

namespace dimtarget {

namespace {

constexpr float kOutlyingDeviations = 6;
// Of Alignment::blur. Resampling alone leaves the first; the change of any rough ground reaches the second.
constexpr double kLeastBlur = 0.0064, kUsualBlur = 0.05;

/// Where the middle of `area` was, from where it is.
Point offset_at(const Rect& area, const Motion& back) {
  const Point middle(area.row + (area.rows - 1) / 2.0, area.col + (area.cols - 1) / 2.0);
  return back(middle) - middle;
}

/// A sensor's columns have offsets of their own, which a moving scene does not cancel.
void remove_stripes(Level& change, float limit, Threads threads) {
  const Rect area = change.area();
  if (area.rows < 64) return;
  for_each_tile({area.rows, area.cols, area.rows, kWidestBand}, threads, [&](const Rect& band) {
    track_kernels().remove_column_means(change.pixels.at(0, band.col), band.rows, band.cols, limit);
  });
}

/// Times the number of pixels.
double variance_in(const Plane<float>& image, const Rect& window) {
  double sum = 0, squares = 0;
  window.for_each(
      [&](Index r, Index c) { sum += image[r][c], squares += double{image[r][c]} * image[r][c]; });
  return squares - sum * sum / window.area();
}

}  // namespace

void SceneModel::start(const Level& frame) {
  const Rect area = frame.area();
  mean_ = frame.pixels;
  noise_ = 1, unevenness_ = kValueLimit, disturbed_ = 0;
  age_.reshape(area.rows, area.cols);
  area.for_each([&](Index r, Index c) { age_[r][c] = !frame.missing[r][c]; });
}

float SceneModel::judge(const Alignment& alignment, float step) {
  // Compression leaves a few steps where there is no noise.
  noise_ *= alignment.gain * alignment.gain, unevenness_ *= alignment.gain * alignment.gain;
  const float usual = std::max(noise_, step * step / 2);
  const bool odd = alignment.noise > 4 * usual || alignment.unevenness > 10 * unevenness_ + usual;
  disturbed_ = odd && disturbed_ < kMostOutliers ? disturbed_ + 1 : 0;
  if (disturbed_ == 0) noise_ = alignment.noise, unevenness_ = alignment.unevenness;
  return std::max(noise_, step * step);
}

void SceneModel::update(const Pyramid& image, const Alignment& alignment, Level& change, Threads threads) {
  const Level& frame = image[0];
  // Each resampling blurs the mean a little, so a moving camera has the shorter memory.
  const Motion back = alignment.motion.inverse();
  const Rect area = frame.area();
  next_mean_.reshape(area.rows, area.cols, Level::kMargin);
  next_age_.reshape(area.rows, area.cols);
  const Point corner(area.rows, area.cols);
  const double travel = std::max(std::abs(back.shift), std::abs(back(corner) - corner));
  const float usual_noise = judge(alignment, image.survey().step);
  const double blur = std::max(kLeastBlur, 2 * (alignment.blur - kUsualBlur));
  const SceneRule rule{.level = alignment.level,
                       .memory = static_cast<float>(std::clamp(3 / (travel + 1e-9), 10.0, 48.0)),
                       .misalignment = static_cast<float>(blur / alignment.noise),
                       .outlying = kOutlyingDeviations * kOutlyingDeviations * usual_noise,
                       .learns = disturbed_ == 0,
                       .rough_by_noise = 16 * alignment.noise,
                       .zoom = static_cast<float>(back.factor.real() - 1),
                       .turn = static_cast<float>(back.factor.imag())};
  // A tile gets one shift. The turn and zoom follow to first order, which holds for a sixth of a pixel.
  const Index side = std::clamp(0.3 / (std::abs(back.factor - 1.0) + 1e-9), 16.0, 1024.0) / 16;
  for_each_tile({area.rows, area.cols, std::min<Index>(16 * side, 32), 16 * side}, threads,
                [&](const Rect& tile) { update_tile(frame, tile, back, alignment.gain, rule, change); });
  if (travel > 0.1) remove_stripes(change, 4 * std::sqrt(alignment.noise), threads);
  std::swap(mean_, next_mean_);
  std::swap(age_, next_age_);
  mean_.mirror_margin();
  // Along the edge of what is known, half a window without change makes the other half look calm.
  const Rect known = reachable(area, area, offset_at(area, back));
  const Index down = known.rows > 16 ? 3 : 0, across = known.cols > 16 ? 3 : 0;
  trusted_ = {known.row + down, known.col + across, known.rows - 2 * down, known.cols - 2 * across};
}

void SceneModel::update_tile(const Level& frame, const Rect& tile, const Motion& back, float gain,
                             SceneRule rule, Level& change) {
  const auto start_afresh = [&](Index r, Index c) {
    change.pixels[r][c] = 0;
    next_mean_[r][c] = frame.pixels[r][c];
    next_age_[r][c] = !frame.missing[r][c] && disturbed_ == 0;
  };
  Rect known = tile;
  Point offset;
  for (Rect tried; tried != known && known.area() > 0;) {  // cutting the tile moves its middle
    tried = known;
    offset = offset_at(tried, back);
    known = reachable(tried, frame.area(), offset);
  }
  tile.for_each_part_outside(known, [&](const Rect& part) { part.for_each(start_afresh); });
  if (known.area() == 0) return;

  thread_local Patch prediction;
  prediction.cover(known.grown(1));
  resample(mean_, known.grown(1), offset, gain, prediction);
  const Source age = age_.at(known.row + std::lround(offset.real()), known.col + std::lround(offset.imag()));
  const auto at = [&](auto& plane) { return plane.at(known.row, known.col); };
  track_kernels().update_scene(
      {at(frame.pixels), at(prediction), age, at(change.pixels), at(next_mean_), at(next_age_)}, rule,
      known.rows, known.cols);

  if (frame.count_valid(known) == known.area()) return;
  known.for_each([&](Index r, Index c) {
    if (!frame.missing[r][c]) return;
    start_afresh(r, c);
    next_age_[r][c] = age[r - known.row][c - known.col];
    if (next_age_[r][c] > 0) next_mean_[r][c] = prediction(r, c) + rule.level;
  });
}

float SceneModel::predicted(const Level& frame, Index row, Index col) const {
  const float age = age_[row][col], mean = mean_[row][col];
  const bool learnt = age >= 2 && age == std::floor(age) && !frame.missing[row][col];
  return learnt ? mean - (frame.pixels[row][col] - mean) / (age - 1) : mean;
}

bool SceneModel::vouches_for(const Level& frame, const Candidate& peak) {
  const Rect centre = Rect::near(peak.row, peak.col, 0);
  if ((centre & trusted_).area() == 0) return false;
  const auto scene_over_frame = [&](const Rect& window) {
    return variance_in(mean_, window & frame.area()) / variance_in(frame.pixels, window & frame.area());
  };
  const Rect window = centre.grown(std::lround(1 + 2 * peak.sigma));
  if (const double ratio = scene_over_frame(window); !(ratio < 1.5)) {
    // The flank of a star that has grown sharper is no ghost.
    if (ratio > 3 && scene_over_frame(window.grown(3)) > 1.2) forget(window);
    return false;
  }
  Chips chips({peak.row, peak.col}, peak.sigma, peak.sign);
  chips.fill(frame, [&](Index r, Index c) { return predicted(frame, r, c); });
  // In clutter a path is scored by its past, so the frame must show that it is still there.
  const bool by_past = peak.kind == Kind::path && peak.standing.noise.share == 0;
  return !is_residue(chips, noise_, by_past ? 1.5 : -HUGE_VAL);
}

void SceneModel::unlearn(const Level& frame, const Rect& area) {
  (area & frame.area()).for_each([&](Index r, Index c) {
    float& age = age_[r][c];
    if (age < 2 || frame.missing[r][c]) return;
    mean_[r][c] = predicted(frame, r, c);
    age = std::ceil(age) - 1 + kOutlier / 2;  // the fraction says that this frame is not in it
  });
}

void SceneModel::turn_half() {
  mean_.turn_half();
  mean_.mirror_margin();
  age_.turn_half();
}

void SceneModel::archive(model::Archive& archive) {
  archive(mean_, age_, noise_, unevenness_, disturbed_);
  if (!archive.is_reading() || mean_.rows() == 0) return;
  model::expect(
      age_.rows() == mean_.rows() && age_.cols() == mean_.cols() && mean_.margin() == Level::kMargin,
      "its scene is not whole");
}

void SceneModel::forget(const Rect& area) {
  (area & Rect{0, 0, age_.rows(), age_.cols()}).for_each([&](Index r, Index c) { age_[r][c] = 0; });
}

}  // namespace dimtarget
