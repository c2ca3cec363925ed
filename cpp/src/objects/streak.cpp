#include "objects/streak.hpp"

#include <complex>
#include <numbers>

namespace dimtarget {
namespace {

using Place = std::complex<double>;  // col + i row, so that its argument is a Detection's angle

constexpr int kFarthestEnd = 96;  // pixels from the spot
constexpr double kDegree = std::numbers::pi / 180;

class Ridge {
 public:
  Ridge(const Level& frame, const Extent& extent, float sign)
      : frame_(frame),
        along_(std::polar(1.0, kDegree * extent.angle)),
        side_(along_ * Place(0, 1.2 * extent.width + 1)),
        sign_(sign) {}

  /// Above the ground on both sides, over three pixels of its length.
  double height(Place at) const {
    double total = 0;
    for (const Place p : {at - along_, at, at + along_})
      total += value(p) - (value(p - side_) + value(p + side_)) / 2;
    return sign_ * total / 3;
  }

  /// Where it falls to half of `top` for good, going one `way` from `at`. Adds the heights up to there to
  /// `sum`.
  std::optional<Place> end(Place at, double way, double top, double& sum) const {
    const Place step = way * along_, aside = along_ * Place(0, 0.15);
    for (int i = 0; i < kFarthestEnd; ++i) {
      const double before = height(at);
      at = std::ranges::max({at + step, at + step + aside, at + step - aside}, {},
                            [&](Place p) { return height(p); });
      const double now = height(at);
      if (now > 2.5 * top || !frame_.has(std::lround(at.imag()), std::lround(at.real()))) return {};
      if (now < top / 2 && std::max(height(at + 3.0 * step), height(at + 6.0 * step)) < 0.3 * top)
        return at - step * std::clamp((top / 2 - now) / (before - now + 1e-9), 0.0, 1.0);
      sum += now;
    }
    return {};
  }

  /// The root mean square of the heights on two lines beside the one from `first` to `last`.
  double clutter_beside(Place first, Place last) const {
    constexpr int kSteps = 8;
    double energy = 0;
    for (int i = 0; i < kSteps; ++i) {
      const Place at = first + (last - first) * ((i + 0.5) / kSteps);
      energy += std::norm(Place(height(at - 2.0 * side_), height(at + 2.0 * side_)));
    }
    return std::sqrt(energy / (2 * kSteps));
  }

 private:
  double value(Place at) const {
    const double row = std::floor(at.imag()), col = std::floor(at.real());
    const auto line = [&](Index r) {
      const float* pixels = frame_.pixels[mirror(r, frame_.pixels.rows())];
      return std::lerp(double{pixels[mirror(col, frame_.pixels.cols())]},
                       double{pixels[mirror(col + 1, frame_.pixels.cols())]}, at.real() - col);
    };
    return std::lerp(line(row), line(row + 1), at.imag() - row);
  }

  const Level& frame_;
  Place along_, side_;
  float sign_;
};

}  // namespace

std::optional<Spot> trace_streak(const Level& frame, const Spot& spot, float sign) {
  const Extent& piece = spot.extent;
  if (piece.length < std::max(10.0, 3.5 * piece.width)) return {};
  const Ridge ridge(frame, piece, sign);
  const Place start(spot.col, spot.row), half = std::polar(4.0, kDegree * piece.angle);
  const double top = std::max({ridge.height(start - half), ridge.height(start), ridge.height(start + half)});
  double sum = ridge.height(start);
  if (!(top > 0) || sum < top / 2) return {};
  const auto first = ridge.end(start, -1, top, sum), last = first ? ridge.end(start, 1, top, sum) : first;
  if (!first || !last) return {};
  const Place span = *last - *first, middle = *first + span / 2.0;
  const double length = std::abs(span);
  if (length < 20 || sum < 0.6 * top * length) return {};  // a shorter one has been measured whole
  if (sum / length < 5 * ridge.clutter_beside(*first, *last)) return {};

  const double along = length * length / 12, across = std::pow(piece.width / kWidthPerSigma, 2);
  const Place unit = span / length;
  return Spot{.row = middle.imag(),
              .col = middle.real(),
              .sigma = std::sqrt(length * piece.width / std::numbers::pi) / 1.2,
              .amplitude = sum / length,
              .flux = sum * std::sqrt(2 * std::numbers::pi * across),
              .background = spot.background,
              .position_error = 0.3,
              .moments = Moments{std::lerp(across, along, unit.imag() * unit.imag()),
                                 std::lerp(across, along, unit.real() * unit.real()),
                                 (along - across) * unit.real() * unit.imag()},
              .extent = {length, piece.width, std::remainder(std::arg(span) / kDegree, 180)}};
}

}  // namespace dimtarget
