#include "objects/footprint.hpp"

#include <array>
#include <bitset>
#include <numbers>

namespace dimtarget {
namespace {

constexpr Index kReach = 24,
                kSide = 2 * kReach + 1;        // an object is followed this far from its brightest pixel
constexpr float kCore = 0.6f, kSkirt = 0.35f;  // shares of its height

struct Ground {
  float level, spread;
};

/// The median and the robust deviation on a circle that clears the objects sought. Opposite points are taken
/// together, so that a slope adds nothing.
Ground ground_around(const Level& frame, Index row, Index col, float sign) {
  const auto at = [&](Index r, Index c) {
    return frame.pixels[mirror(row + r, frame.pixels.rows())][mirror(col + c, frame.pixels.cols())];
  };
  std::array<float, 8> means{};
  auto next = means.begin();
  for (const auto& [a, b] : {std::pair{0, 14}, {5, 13}, {10, 10}, {13, 5}}) {
    for (const auto& [r, c] : {std::pair{a, b}, {b, -a}}) *next++ = sign * (at(r, c) + at(-r, -c)) / 2;
  }
  std::ranges::sort(means);
  return {(means[3] + means[4]) / 2, (means[4] - means[1]) * 1.4f};
}

/// The pixels that are joined to a first one and reach a level, as offsets from it.
class Flood {
 public:
  Flood(const Level& frame, Index row, Index col, float sign)
      : frame_(frame), row_(row), col_(col), sign_(sign) {
    join(0, 0);
  }

  float at(Index down, Index across) const { return sign_ * frame_.pixels[row_ + down][col_ + across]; }

  /// Goes on from the pixels so far. Returns whether it ends within reach.
  bool spread_to(float level) {
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      const auto [down, across] = pixels[i];
      if (std::max(std::abs(down), std::abs(across)) == kReach || std::ssize(pixels) > kSide * kSide / 4)
        return false;
      Rect::around(down, across, 1).for_each([&](Index r, Index c) {
        if (!joined_[index(r, c)] && frame_.has(row_ + r, col_ + c) && at(r, c) >= level) join(r, c);
      });
    }
    return true;
  }

  std::vector<std::pair<Index, Index>> pixels;

 private:
  static Index index(Index down, Index across) { return (down + kReach) * kSide + across + kReach; }

  void join(Index down, Index across) {
    joined_[index(down, across)] = true;
    pixels.emplace_back(down, across);
  }

  const Level& frame_;
  Index row_, col_;
  float sign_;
  std::bitset<kSide * kSide> joined_;
};

}  // namespace

std::optional<Spot> trace_object(const Level& frame, const Spot& spot, float sign) {
  const Rect window = Rect::near(spot.row, spot.col, std::clamp(1.2 * spot.sigma, 1.0, 6.0)) & frame.area();
  if (spot.sigma > 7 || window.area() == 0) return {};
  const auto [row, col] = frame.brightest(window, sign, window.row, window.col);
  // A spot on top of something larger is a target by itself.
  const Ground ground = ground_around(frame, row, col, sign);
  const float height = sign * frame.pixels[row][col] - ground.level;
  if (height <= 5 * ground.spread || spot.amplitude < (spot.sigma < 2 ? 0.55 : 0.3) * height) return {};

  Flood flood(frame, row, col, sign);
  if (!flood.spread_to(ground.level + kCore * height) || flood.pixels.size() < 12) return {};
  const double area = flood.pixels.size();
  double down = 0, across = 0;
  for (const auto& [r, c] : flood.pixels) down += r / area, across += c / area;
  Moments moments{1.0 / 12, 1.0 / 12, 0};
  for (const auto& [r, c] : flood.pixels) {
    moments.down += (r - down) * (r - down) / area;
    moments.across += (c - across) * (c - across) / area;
    moments.both += (r - down) * (c - across) / area;
  }
  // A disc has an area of 4 pi times its variance along any axis. Any other shape has less.
  const double half_gap = std::hypot((moments.down - moments.across) / 2, moments.both);
  const double longest = (moments.down + moments.across) / 2 + half_gap;
  const bool round = area > 0.55 * 4 * std::numbers::pi * longest;
  const bool fitted = std::hypot(row + down - spot.row, col + across - spot.col) < 1 + 0.3 * spot.sigma;
  if (longest < 2.2 * 2.2 || (round && fitted)) return {};
  if (!flood.spread_to(ground.level + kSkirt * height) || flood.pixels.size() > 2.5 * area) return {};

  double flux = 0;
  for (const auto& [r, c] : flood.pixels) flux += flood.at(r, c) - ground.level;
  return Spot{.row = row + down,
              .col = col + across,
              .sigma = std::sqrt(area / std::numbers::pi),  // a Gaussian falls to kCore at one deviation
              .amplitude = height,
              .flux = flux,
              .background = ground.level,
              .position_error = std::sqrt((longest * std::pow(ground.spread / height, 2) + 0.25) / area),
              .moments = moments};
}

}  // namespace dimtarget
