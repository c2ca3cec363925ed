#include "detect/targets.hpp"

#include <cmath>

#include "detect/spot_fit.hpp"
#include "image/disc_index.hpp"
#include "image/parallel.hpp"

namespace dimtarget {
namespace {

/// The targets so far, and the ground that each claims.
class Claims {
 public:
  void add(const Spot& spot, float sign) {
    claims_.push_back({spot, sign});
    index_.add(spot.row, spot.col, reach(claims_.back(), -sign));
  }

  /// Whether a peak of this sign is part of an earlier target.
  bool cover(double row, double col, float sign) const {
    bool covered = false;
    index_.for_each_at(row, col, [&](Index i) {
      const Spot& spot = claims_[i].spot;
      covered |= std::hypot(row - spot.row, col - spot.col) < reach(claims_[i], sign);
    });
    return covered;
  }

 private:
  struct Claim {
    Spot spot;
    float sign;
  };

  // Filters ring a target with lobes of the other sign.
  static double reach(const Claim& claim, float sign) {
    return sign == claim.sign ? 1 + 2 * claim.spot.sigma : 3 + 4 * claim.spot.sigma;
  }

  std::vector<Claim> claims_;
  DiscIndex index_;
};

/// A clipped target has a flat top at the frame's extreme.
class Saturation {
 public:
  explicit Saturation(const Level& level) : level_(level) {}

  bool clips(const Rect& core, float sign) {
    float top = -HUGE_VALF;
    Index count = 0;
    core.for_each([&](Index r, Index c) {
      if (!level_.has(r, c)) return;
      const float value = sign * level_.pixels[r][c];
      count = value > top ? 1 : count + (value == top);
      top = std::max(top, value);
    });
    return count > 1 && top >= extreme(sign);
  }

 private:
  float extreme(float sign) {
    std::optional<float>& known = extremes_[sign > 0];
    if (!known)
      known =
          image_kernels().highest(level_.pixels.at(0, 0), level_.pixels.rows(), level_.pixels.cols(), sign);
    return *known;
  }

  const Level& level_;
  std::optional<float> extremes_[2];
};

Detection describe(const Pyramid& pyramid, const Candidate& candidate, const Spot& spot,
                   Saturation& saturation) {
  const Level& level = pyramid[0];
  const Rect area = level.area();
  const double unit = candidate.sign * pyramid.survey().unit;
  Detection row{.row = std::clamp(spot.row, -0.49, area.rows - 0.51),
                .col = std::clamp(spot.col, -0.49, area.cols - 0.51),
                .score = candidate.score,
                .amplitude = unit * spot.amplitude,
                .flux = unit * spot.flux,
                .size = kWidthPerSigma * spot.sigma,
                .position_error = spot.position_error};
  const Rect footprint =
      Rect::around(std::lround(row.row), std::lround(row.col), std::lround(std::max(2 * spot.sigma, 1.0)));
  const Rect inside = footprint & area;
  if ((inside.rows < footprint.rows && area.rows > 1) || (inside.cols < footprint.cols && area.cols > 1))
    row.flags |= kEdge;
  if (level.count_valid(inside) < inside.area()) row.flags |= kMasked;
  if (saturation.clips(inside, candidate.sign)) row.flags |= kSaturated;
  return row;
}

}  // namespace

std::vector<Detection> resolve_targets(const Pyramid& pyramid, Candidates candidates, Threads threads) {
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::score);
  Claims claims;
  Saturation saturation(pyramid[0]);
  std::vector<Detection> rows;
  const auto claimed = [&](const Candidate& c) { return claims.cover(c.row, c.col, c.sign); };

  // Fits run side by side in batches. The claims of earlier batches spare most of the repeated ones.
  const Index batch = thread_count(threads) == 1 ? 1 : std::clamp<Index>(std::ssize(candidates) / 8, 1, 1024);
  std::vector<std::vector<Spot>> spots(batch);
  for (Index first = 0; first < std::ssize(candidates); first += batch) {
    const Index count = std::min(batch, std::ssize(candidates) - first);
    parallel_for(count, threads, [&](Index i) {
      const Candidate& candidate = candidates[first + i];
      spots[i] = claimed(candidate) ? std::vector<Spot>{} : fit_spots(pyramid, candidate);
    });
    for (Index i = 0; i < count; ++i) {
      const Candidate& candidate = candidates[first + i];
      if (claimed(candidate)) continue;
      for (const Spot& spot : spots[i]) {
        if (spot.amplitude <= 0 || claims.cover(spot.row, spot.col, candidate.sign)) continue;
        claims.add(spot, candidate.sign);
        const Detection row = describe(pyramid, candidate, spot, saturation);
        if (pyramid[0].count_valid(Rect::around(std::lround(row.row), std::lround(row.col), 1)) > 0)
          rows.push_back(row);
      }
    }
  }
  return rows;
}

}  // namespace dimtarget
