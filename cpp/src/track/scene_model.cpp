#include "track/scene_model.hpp"

#include <cmath>

#include "image/parallel.hpp"
#include "track/resample.hpp"

namespace dimtarget {

namespace {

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

auto values_of(const Plane<float>& image) {
  return [&image](Index r, Index c) { return image[r][c]; };
}

/// Times the number of pixels.
template <class A, class B>
double covariance(const Rect& window, const A& a, const B& b) {
  double sum_a = 0, sum_b = 0, products = 0;
  window.for_each([&](Index r, Index c) {
    const double x = a(r, c), y = b(r, c);
    sum_a += x, sum_b += y, products += x * y;
  });
  return products - sum_a * sum_b / window.area();
}

/// Whether the scene has its top within `place` on a point, and the frame differs there by a smaller change
/// of the same shape: a star that has grown brighter or fainter.
bool is_fixed_spot(const Level& frame, const Plane<float>& mean, Rect place) {
  place = place & frame.area();
  Index row = place.row, col = place.col;
  place.for_each([&](Index r, Index c) {
    if (mean[r][c] > mean[row][col]) row = r, col = c;
  });
  const Rect window = Rect::around(row, col, 3) & frame.area();
  const auto scene = values_of(mean);
  const auto change = [&](Index r, Index c) { return frame.pixels[r][c] - mean[r][c]; };
  const auto point = [&](Index r, Index c) { return std::exp(-std::norm(Point(r - row, c - col)) / 3.5); };
  const double of_scene = covariance(window, scene, scene);
  const auto likeness = [&](const auto& other) {
    return covariance(window, scene, other) / std::sqrt(of_scene * covariance(window, other, other));
  };
  return covariance(window, change, change) < of_scene && std::abs(likeness(change)) > 0.3 &&
         likeness(point) > 0.8;
}

}  // namespace

void SceneModel::start(const Level& frame) {
  const Rect area = frame.area();
  mean_ = frame.pixels;
  resampled_ = false;
  next_mean_.reshape(area.rows, area.cols, Level::kMargin);
  age_.reshape(area.rows, area.cols);
  next_age_.reshape(area.rows, area.cols);
  area.for_each([&](Index r, Index c) { age_[r][c] = !frame.missing[r][c]; });
}

void SceneModel::update(const Level& frame, const Alignment& alignment, Level& change, Threads threads) {
  // Each resampling blurs the mean a little, so a moving camera has the shorter memory.
  const Motion back = alignment.motion.inverse();
  const Rect area = frame.area();
  const Point corner(area.rows, area.cols);
  const double travel = std::max(std::abs(back.shift), std::abs(back(corner) - corner));
  const SceneRule rule{alignment.level, static_cast<float>(std::clamp(3 / (travel + 1e-9), 10.0, 48.0)),
                       static_cast<float>(std::pow(0.08, 2) / alignment.noise),
                       static_cast<float>(back.factor.real() - 1), static_cast<float>(back.factor.imag())};
  // A tile gets one shift. The turn and zoom follow to first order, which holds for a sixth of a pixel.
  const Index side = std::clamp(0.3 / (std::abs(back.factor - 1.0) + 1e-9), 16.0, 1024.0) / 16;
  for_each_tile({area.rows, area.cols, std::min<Index>(16 * side, 32), 16 * side}, threads,
                [&](const Rect& tile) { update_tile(frame, tile, back, alignment.gain, rule, change); });
  if (travel > 0.1) remove_stripes(change, 4 * std::sqrt(alignment.noise), threads);
  resampled_ |= travel > 0.1;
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
    next_age_[r][c] = !frame.missing[r][c];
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

bool SceneModel::vouches_for(const Level& frame, Point position, double sigma) {
  const Rect centre = Rect::near(position.real(), position.imag(), 0);
  if ((centre & trusted_).area() == 0) return false;
  // Resampling leaves ripples of a few percent around a bright detail.
  float change = 0, low = HUGE_VALF, high = -HUGE_VALF;
  (centre.grown(1) & frame.area()).for_each([&](Index r, Index c) {
    change = std::max(change, std::abs(frame.pixels[r][c] - mean_[r][c]));
  });
  (centre.grown(5) & frame.area()).for_each([&](Index r, Index c) {
    low = std::min(low, mean_[r][c]), high = std::max(high, mean_[r][c]);
  });
  if (resampled_ && change < 0.04f * (high - low)) return false;

  if (is_fixed_spot(frame, mean_, centre.grown(std::lround(sigma)))) return false;
  const Rect window = centre.grown(std::lround(1 + 2 * sigma)) & frame.area();
  const auto variance = [&](const Plane<float>& image) {
    return covariance(window, values_of(image), values_of(image));
  };
  const double ratio = variance(mean_) / variance(frame.pixels);
  if (ratio > 3) forget(window);
  return ratio < 1.5;
}

void SceneModel::unlearn(const Level& frame, const Rect& area) {
  (area & frame.area()).for_each([&](Index r, Index c) {
    if (age_[r][c] < 2 || frame.missing[r][c]) return;
    age_[r][c] -= 1;
    mean_[r][c] -= (frame.pixels[r][c] - mean_[r][c]) / age_[r][c];
  });
}

void SceneModel::forget(const Rect& area) {
  (area & Rect{0, 0, age_.rows(), age_.cols()}).for_each([&](Index r, Index c) { age_[r][c] = 0; });
}

}  // namespace dimtarget
