#include "track/surroundings.hpp"

#include <numbers>

namespace dimtarget {
namespace {

/// How the pixels on a circle depart from the plane that fits them.
struct Departures {
  double deviation, highest;  ///< the second is times the sign
};

Departures on_circle(const Level& level, Point centre, double radius, double sign) {
  constexpr int kPoints = 24;
  static const auto turns = [] {
    std::array<Point, kPoints> all;
    for (int i = 0; i < kPoints; ++i) all[i] = std::polar(1.0, 2 * std::numbers::pi * i / kPoints);
    return all;
  }();
  std::array<double, kPoints> values{};
  double mean = 0;
  Point slope;
  for (int i = 0; i < kPoints; ++i) {
    const Point at = centre + radius * turns[i];
    values[i] = sign * level.pixels[mirror(std::lround(at.real()), level.pixels.rows())]
                                   [mirror(std::lround(at.imag()), level.pixels.cols())];
    mean += values[i] / kPoints, slope += 2 * values[i] / kPoints * turns[i];
  }
  double variance = 0, highest = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double departure = values[i] - mean - (slope * std::conj(turns[i])).real();
    variance += departure * departure / kPoints, highest = std::max(highest, departure);
  }
  return {std::sqrt(variance), highest};
}

}  // namespace

void restore_amplitude(const Pyramid& image, const SceneModel& scene, const Level& change, Detection& row) {
  const Level& frame = image[0];
  const double unit = image.survey().unit;
  double highest = 0, whole = 0, scaled = 1e-30;
  (Rect::near(row.row, row.col, std::max(row.size / 2, 1.0)) & frame.area()).for_each([&](Index r, Index c) {
    if (frame.missing[r][c]) return;
    const double unscaled = std::abs(frame.pixels[r][c] - scene.predicted(frame, r, c));
    highest = std::max(highest, unscaled), whole += unscaled;
    scaled += std::abs(change.pixels[r][c]);
  });
  const double factor =
      std::clamp(std::min(whole / scaled, 1.2 * highest * unit / std::abs(row.amplitude)), 1.0, 4.0);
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
  const double sign = std::copysign(1, amplitude);
  const auto over = [&](double out) {
    return std::abs(amplitude) /
           std::sqrt(std::pow(on_circle(level, centre, radius + out, sign).deviation, 2) + floor);
  };
  sighting.over_near = over(0), sighting.over_wide = over(14), sighting.over_far = over(40);
  sighting.over_grain = std::abs(amplitude);
  sighting.attachment =
      std::min(on_circle(level, centre, 1.5 + 0.8 * row.size, sign).highest / std::abs(amplitude), 4.0);
  sighting.novelty = std::clamp((level.pixels[r][c] - scene.predicted(level, r, c)) / amplitude, -2.0, 2.0);
  const auto inside = [](Index at, Index length) { return length > 1 ? std::min(at, length - 1 - at) : 99; };
  sighting.to_border = std::min(inside(r, level.pixels.rows()), inside(c, level.pixels.cols()));
}

}  // namespace dimtarget
