#include "track/residue.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "image/curves.hpp"
#include "image/order.hpp"

namespace dimtarget {
namespace {

constexpr Index kInner = 2 * Chips::kRadius + 1, kPixels = kInner * kInner;

// The columns of the design: a plane, five changes of the scene, the target's spot, and the data.
constexpr int kPlane = 3, kNuisance = kPlane + 5, kSpot = kNuisance, kData = kSpot + 1;
using Gram = Eigen::Matrix<double, kData + 1, kData + 1>;

// How much of each change is to be expected: gain; shifts in pixels; blur, near and far, in square pixels.
constexpr float kGain = 0.3f, kShift = 0.1f, kNearBlur = 0.3f, kFarBlur = 0.1f;

Gram gram_of(const Chips& chips) {
  Eigen::Matrix<float, kPixels, kData + 1> design;
  const Point centre = chips.fraction();
  std::array<float, kInner> down{}, across{};
  for (Index i = 0; i < kInner; ++i) {
    const auto spot = [&](double off) {
      return std::exp(-std::norm((chips.stride * (i - Chips::kRadius) - off) / chips.sigma) / 2);
    };
    down[i] = spot(centre.real()), across[i] = spot(centre.imag());
  }
  const Chips::Grid& s = chips.scene;
  const float level = s[Chips::kSide / 2][Chips::kSide / 2];
  Rect{0, 0, kInner, kInner}.for_each([&](Index i, Index j) {
    const Index r = i + Chips::kMargin, c = j + Chips::kMargin;
    const auto curvature = [&](Index k) {
      return s[r - k][c] + s[r + k][c] + s[r][c - k] + s[r][c + k] - 4 * s[r][c];
    };
    design.row(i * kInner + j) << 1, i - Chips::kRadius, j - Chips::kRadius, kGain * (s[r][c] - level),
        kShift * (s[r + 1][c] - s[r - 1][c]) / 2, kShift * (s[r][c + 1] - s[r][c - 1]) / 2,
        kNearBlur * curvature(1), kFarBlur * curvature(2), down[i] * across[j], chips.change[r][c];
  });
  Gram gram;
  for (int a = 0; a <= kData; ++a) {
    for (int b = 0; b <= a; ++b) gram(a, b) = gram(b, a) = design.col(a).dot(design.col(b));
  }
  return gram;
}

/// What is left of the spot and the data, as their Gram matrix, once the first columns have taken their part.
template <int kColumns>
Eigen::Matrix2d left_by(const Gram& gram, double noise) {
  Eigen::Matrix<double, kColumns, kColumns> normal = gram.topLeftCorner<kColumns, kColumns>();
  normal.diagonal().tail(kColumns - kPlane).array() += noise;
  const auto products = gram.topRightCorner<kColumns, 2>();
  return gram.bottomRightCorner<2, 2>() - products.transpose() * normal.ldlt().solve(products);
}

/// The height of the scene's own spot, if it has one right at the peak.
double fixed_spot_in(const Chips& chips) {
  constexpr Index kMiddle = Chips::kSide / 2;
  const Chips::Grid& s = chips.scene;
  Index row = 0, col = 0;  // the top that is nearest
  Rect::around(kMiddle, kMiddle, 2).for_each([&](Index r, Index c) {
    const bool tops = s[r][c] >= std::max({s[r - 1][c], s[r + 1][c], s[r][c - 1], s[r][c + 1]});
    if (tops && std::norm(Point(r - kMiddle, c - kMiddle)) < std::norm(Point(row - kMiddle, col - kMiddle)))
      row = r, col = c;
  });
  if (row == 0) return 0;

  // A slow mover is in the scene too, but its change lies ahead of it.
  const Point top(row + parabola_vertex(s[row - 1][col], s[row][col], s[row + 1][col]),
                  col + parabola_vertex(s[row][col - 1], s[row][col], s[row][col + 1]));
  double change = 0;
  Point moment;
  Rect::around(row, col, 2).for_each([&](Index r, Index c) {
    const double weighted = chips.change[r][c] / (1 + std::pow(std::norm(Point(r, c) - top) / 3, 2));
    change += std::abs(weighted), moment += weighted * (Point(r, c) - top);
  });
  if (std::abs(moment) > 0.45 * change) return 0;

  // It falls away in all directions, but for those towards a brighter neighbour.
  std::array<float, 8> falls{};
  auto next = falls.begin();
  for (const auto& [a, b] : {std::pair{0, 3}, {2, 2}}) {
    for (const auto& [r, c] : {std::pair{a, b}, {b, -a}, {-a, -b}, {-b, a}})
      *next++ = s[row][col] - s[row + r][col + c];
  }
  std::ranges::sort(falls);
  if (!(falls[6] > 0 && falls[3] > 0.3f * falls[6])) return 0;

  // Rough ground is all bumps, which do not change each by itself as stars do.
  std::vector<float> around;
  Rect{0, 0, 5, 5}.for_each([&](Index i, Index j) { around.push_back(s[4 * i][4 * j]); });
  const float roughness = quantile(around, 0.55) - quantile(around, 0.1) + 1e-6f;
  return falls[6] * ramp(falls[3] / falls[6], 0.3f, 0.6f) * ramp(falls[6] / roughness, 2, 4);
}

}  // namespace

// Each change of the scene has a normal prior, so it acts as one more component of the noise. The spot is
// matched with and without them. Where the scene is plain, they make no difference.
bool is_residue(const Chips& chips, float noise, double least) {
  constexpr double kKept = 0.6, kClear = 5;
  const Gram gram = gram_of(chips);
  const Eigen::Matrix2d fit = left_by<kNuisance>(gram, noise);
  const double variance = std::max<double>(noise, (fit(1, 1) - fit(0, 1) * fit(0, 1) / fit(0, 0)) / kPixels);
  const auto deviations = [&](const Eigen::Matrix2d& left) {
    return left(0, 1) / std::sqrt(left(0, 0) * variance);
  };
  const Eigen::Matrix2d informed = left_by<kNuisance>(gram, variance);
  const double alone = deviations(left_by<kPlane>(gram, variance)), beside = deviations(informed);
  if (beside < least || beside < std::min({kKept * alone, alone - 1, kClear})) return true;

  // The core of a star that has grown sharper is more than these linear changes describe.
  const double star = fixed_spot_in(chips);
  return star > 0 && informed(0, 1) / informed(0, 0) < 2.2 * star;
}

}  // namespace dimtarget
