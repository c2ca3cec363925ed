#include "track/surroundings.hpp"

#include <numbers>

namespace dimtarget {
namespace {

/// The deviation of the pixels on a circle, about the plane that fits them.
float spread_on_circle(const Level& level, Point centre, double radius, float floor) {
  constexpr int kPoints = 24;
  static const auto turns = [] {
    std::array<Point, kPoints> all;
    for (int i = 0; i < kPoints; ++i) all[i] = std::polar(1.0, 2 * std::numbers::pi * i / kPoints);
    return all;
  }();
  double mean = 0, square = 0;
  Point slope;
  for (const Point turn : turns) {
    const Point at = centre + radius * turn;
    const double value = level.pixels[mirror(std::lround(at.real()), level.pixels.rows())]
                                     [mirror(std::lround(at.imag()), level.pixels.cols())];
    mean += value / kPoints, square += value * value / kPoints, slope += value / kPoints * turn;
  }
  return std::sqrt(std::max(square - mean * mean - 2 * std::norm(slope), 0.0) + floor);
}

}  // namespace

void restore_amplitude(const Level& frame, const SceneModel& scene, const Level& change, Detection& row) {
  double whole = 0, scaled = 1e-30;
  (Rect::near(row.row, row.col, std::max(row.size / 2, 1.0)) & frame.area()).for_each([&](Index r, Index c) {
    if (frame.missing[r][c]) return;
    whole += std::abs(frame.pixels[r][c] - scene.predicted(frame, r, c));
    scaled += std::abs(change.pixels[r][c]);
  });
  const double factor = std::clamp(whole / scaled, 1.0, 4.0);
  row.amplitude *= factor, row.flux *= factor;
}

void note_surroundings(const Pyramid& frame, const SceneModel& scene, Sighting& sighting) {
  const Level& level = frame[0];
  const Detection& row = sighting.row;
  const Point centre(row.row, row.col);
  const auto [r, c] = level.nearest(row.row, row.col);
  const double amplitude = row.amplitude / frame.survey().unit,
               radius = 2 + 1.2 * std::max(row.size, row.length);
  const float floor = 21 * frame.survey().variance_floor();  // half a quantisation step
  sighting.over_near = std::abs(amplitude) / spread_on_circle(level, centre, radius, floor);
  sighting.over_wide = std::abs(amplitude) / spread_on_circle(level, centre, radius + 14, floor);
  sighting.novelty = std::clamp((level.pixels[r][c] - scene.predicted(level, r, c)) / amplitude, -2.0, 2.0);
  const auto inside = [](Index at, Index length) { return length > 1 ? std::min(at, length - 1 - at) : 99; };
  sighting.to_border = std::min(inside(r, level.pixels.rows()), inside(c, level.pixels.cols()));
}

}  // namespace dimtarget
