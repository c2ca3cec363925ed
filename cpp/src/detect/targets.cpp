#include "detect/targets.hpp"

#include <cmath>
#include <numbers>

#include "detect/merge.hpp"
#include "image/parallel.hpp"

namespace dimtarget {
namespace {

constexpr double kConvincing = 6.5;  // a score

/// The pixels within `radius` of the one nearest to a position.
Rect near(double row, double col, double radius) {
  return Rect::around(std::lround(row), std::lround(col), std::lround(radius));
}

/// A template has been measured by its own match. A position that is known from several frames is better than
/// one fitted to a single faint image.
std::vector<Spot> measure(const Pyramid& image, const Candidate& candidate) {
  if (candidate.amplitude > 0) {
    return {{candidate.row, candidate.col, candidate.sigma, candidate.amplitude, candidate.flux, 0,
             candidate.position_error}};
  }
  std::vector<Spot> spots = fit_spots(image, candidate);
  if (candidate.position_error > 0) {
    const double amplitude = std::max(spots[0].amplitude, 1e-3), sigma = candidate.sigma;
    return {{candidate.row, candidate.col, sigma, amplitude, amplitude * 2 * std::numbers::pi * sigma * sigma,
             0, candidate.position_error}};
  }
  std::erase_if(spots, [](const Spot& spot) { return !(spot.amplitude > 0); });
  return spots;
}

}  // namespace

void Targets::add(const Pyramid& image, Candidates candidates, Threads threads) {
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::score);
  // Fits run side by side in batches. The rows of earlier batches spare most of the repeated ones.
  const Index batch = thread_count(threads) == 1 ? 1 : std::clamp<Index>(std::ssize(candidates) / 8, 1, 1024);
  std::vector<std::vector<Spot>> spots(batch);
  for (Index first = 0; first < std::ssize(candidates); first += batch) {
    const Index count = std::min(batch, std::ssize(candidates) - first);
    parallel_for(count, threads, [&](Index i) {
      const Candidate& candidate = candidates[first + i];
      if (!owner(candidate.row, candidate.col, candidate)) spots[i] = measure(image, candidate);
    });
    for (Index i = 0; i < count; ++i) {
      const Candidate& candidate = candidates[first + i];
      if (absorb(candidate.row, candidate.col, candidate)) continue;
      for (const Spot& spot : spots[i]) {
        if (!absorb(spot.row, spot.col, candidate)) add_row(spot, candidate, image.survey().unit);
      }
    }
  }
}

std::vector<Detection> Targets::rows() && {
  sort_by_score(rows_);
  return std::move(rows_);
}

std::optional<Index> Targets::owner(double row, double col, const Candidate& candidate) const {
  // A path overshoots a target that turns, and goes on for a frame or two on its past evidence.
  const bool is_path = candidate.position_error > 0 && candidate.amplitude == 0;
  std::optional<Index> first;
  reaches_.for_each_at(row, col, [&](Index i) {
    const Detection& target = rows_[i];
    double reach = reach_of(target, candidate.sign * target.amplitude > 0 && !is_path);
    // A doubtful row must not take over a stronger target of a later image that merely passes by.
    if (target.score < std::min<double>(candidate.score, kConvincing)) reach = std::min(reach, 2.0);
    if (std::hypot(row - target.row, col - target.col) < reach) first = i;
  });
  return first;
}

bool Targets::absorb(double row, double col, const Candidate& candidate) {
  const auto found = owner(row, col, candidate);
  if (found) rows_[*found].score = std::max<double>(rows_[*found].score, candidate.score);
  return found.has_value();
}

void Targets::add_row(const Spot& spot, const Candidate& candidate, double unit) {
  const Rect area = frame_.area();
  Detection target{.row = std::clamp(spot.row, -0.49, area.rows - 0.51),
                   .col = std::clamp(spot.col, -0.49, area.cols - 0.51),
                   .score = candidate.score,
                   .amplitude = candidate.sign * unit * spot.amplitude,
                   .flux = candidate.sign * unit * spot.flux,
                   .size = kWidthPerSigma * spot.sigma,
                   .position_error = spot.position_error};
  if (frame_.count_valid(near(target.row, target.col, 1)) == 0) return;
  const Rect footprint = near(target.row, target.col, std::max(2 * spot.sigma, 1.0));
  const Rect inside = footprint & area;
  if ((inside.rows < footprint.rows && area.rows > 1) || (inside.cols < footprint.cols && area.cols > 1))
    target.flags |= kEdge;
  if (frame_.count_valid(inside) < inside.area()) target.flags |= kMasked;
  if (is_clipped(inside, candidate.sign)) target.flags |= kSaturated;
  rows_.push_back(target);
  reaches_.add(target.row, target.col, reach_of(target, false));
}

bool Targets::is_clipped(const Rect& core, float sign) {
  float top = -HUGE_VALF;
  Index count = 0;
  core.for_each([&](Index r, Index c) {
    if (frame_.missing[r][c]) return;
    const float value = sign * frame_.pixels[r][c];
    count = value > top ? 1 : count + (value == top);
    top = std::max(top, value);
  });
  if (count < 2) return false;
  std::optional<float>& extreme = extremes_[sign > 0];
  if (!extreme)
    extreme =
        image_kernels().highest(frame_.pixels.at(0, 0), frame_.pixels.rows(), frame_.pixels.cols(), sign);
  return top >= *extreme;
}

}  // namespace dimtarget
