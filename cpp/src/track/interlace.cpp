#include "track/interlace.hpp"

#include "track/blend.hpp"
#include "track/trajectory.hpp"

namespace dimtarget {
namespace {

constexpr double kFarthest = 64;        // pixels between the two fields
constexpr std::size_t kMostCombs = 64;  // the strongest

struct Comb {
  std::size_t index;
  double flux;  ///< of the even lines less that of the odd ones
};

/// None unless the row is a mover whose light lies in every second line, and is too wide along them to be a
/// narrow round spot.
std::optional<double> comb_flux(const Level& frame, const Level& change, const Detection& row) {
  const Rect window = Rect::near(row.row, row.col, std::clamp(row.size / 2, 1.0, 6.0));
  if ((window & frame.area()) != window) return {};
  const float sign = std::copysign(1.0, row.amplitude);
  const auto [r, c] = frame.brightest(window, sign, window.row, window.col);
  const Source x = frame.pixels.at(r, c);
  const auto rise = [&](Index line, Index across) {
    return sign * (x[line][across] - (x[line][-3] + x[line][3]) / 2);
  };
  const float top = rise(0, 0);
  if (std::max(std::abs(rise(-1, 0)), std::abs(rise(1, 0))) > 0.25 * top ||
      sign * change.pixels[r][c] < 0.3 * top)
    return {};
  if (rise(0, -1) * rise(0, 1) < 0.1 * top * top) return {};  // that is exp(-1 / sigma^2)
  return (r % 2 == 0 ? 1 : -1) * (rise(-2, 0) + top + rise(2, 0));
}

}  // namespace

void join_fields(const Level& frame, const Level& change, std::vector<Detection>& rows) {
  std::vector<Comb> combs;
  for (std::size_t i = 0; i < rows.size() && combs.size() < kMostCombs; ++i) {
    if (const auto flux = comb_flux(frame, change, rows[i])) combs.push_back({i, *flux});
  }
  std::vector<bool> taken(rows.size());
  for (const Comb& first : combs) {
    const Detection row = rows[first.index];
    const Comb* second = nullptr;
    double nearest = kFarthest;
    for (const Comb& other : combs) {
      const double ratio = -other.flux / first.flux,
                   distance = std::abs(position_of(rows[other.index]) - position_of(row));
      const bool alike = ratio > 0.4 && ratio < 2.5 && rows[other.index].amplitude * row.amplitude > 0;
      if (other.index > first.index && !taken[other.index] && alike && distance < nearest)
        second = &other, nearest = distance;
    }
    if (!second || taken[first.index]) continue;
    Detection twin = rows[second->index];
    const double flux = row.flux + twin.flux;
    twin.flux = row.flux;  // a fit to a comb is rough, and both fields saw the same target
    rows[first.index] = blend(row, {&twin, 1});
    rows[first.index].flux = flux;
    taken[second->index] = true;
    for (std::size_t i = 0; i < rows.size(); ++i) {  // a line of a comb may have a row, and so may both combs
      const auto from = [&](const Detection& other) {
        return std::abs(position_of(rows[i]) - position_of(other));
      };
      const bool on_both = from(rows[first.index]) < nearest / 2 && rows[i].size > nearest / 2;
      if (i != first.index && (on_both || std::min(from(row), from(twin)) < 3)) taken[i] = true;
    }
  }
  std::size_t next = 0;
  std::erase_if(rows, [&](const Detection& /*row*/) { return taken[next++]; });
}

}  // namespace dimtarget
