#pragma once

#include "image/pyramid.hpp"
#include "track/motion.hpp"

namespace dimtarget {

/// The scene and the frame's change from it, on a small grid around a peak, times its sign.
struct Chips {
  static constexpr Index kRadius = 6, kMargin = 2, kSide = 2 * (kRadius + kMargin) + 1;
  using Grid = std::array<std::array<float, kSide>, kSide>;

  Chips(Point peak, double sigma, float sign)
      : peak(peak), sigma(sigma), sign(sign), stride(std::max<Index>(sigma / 1.3, 1)) {}

  template <class Scene>
  void fill(const Level& frame, const Scene& scene_at) {
    const Index top = std::lround(peak.real()) - stride * (kSide / 2),
                left = std::lround(peak.imag()) - stride * (kSide / 2);
    Rect{0, 0, kSide, kSide}.for_each([&](Index i, Index j) {
      const Index r = mirror(top + stride * i, frame.pixels.rows()),
                  c = mirror(left + stride * j, frame.pixels.cols());
      scene[i][j] = sign * scene_at(r, c);
      change[i][j] = frame.missing[r][c] ? 0 : sign * frame.pixels[r][c] - scene[i][j];
    });
  }

  /// Where the peak lies from the middle of the grid, in pixels.
  Point fraction() const { return peak - Point(std::round(peak.real()), std::round(peak.imag())); }

  Point peak;
  double sigma;
  float sign;
  Index stride;
  Grid scene{}, change{};
};

/// Whether the peak is what is left of something fixed, which has grown a little brighter or fainter, wider
/// or narrower, or is not quite in its place. So is any peak below `least` deviations. `noise` is a variance.
bool is_residue(const Chips& chips, float noise, double least);

}  // namespace dimtarget
