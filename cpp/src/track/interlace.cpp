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

/// None unless nearly all of the row's light lies in every second line. Each line is taken above its own
/// ends.
std::optional<double> comb_flux(const Level& frame, const Detection& row) {
  const Rect window = Rect::near(row.row, row.col, std::clamp(std::max(row.size, row.length), 2.0, 12.0));
  if ((window.grown(2) & frame.area()) != window.grown(2) || (row.flags & kSpike)) return {};
  std::array<double, 2> fields{};
  for (Index r = window.row; r < window.bottom(); ++r) {
    const float *line = frame.pixels[r] + window.col, *end = line + window.cols;
    const double ground = (line[-2] + line[-1] + end[0] + end[1]) / 4;
    const double weight = std::exp(-std::norm(3 * (r - row.row) / window.rows));
    for (; line < end; ++line) fields[r & 1] += std::copysign(weight, row.amplitude) * (*line - ground);
  }
  const auto [dark, lit] = std::minmax(fields[0], fields[1]);
  return std::abs(dark) < 0.25 * lit ? std::optional(fields[0] - fields[1]) : std::nullopt;
}

}  // namespace

void join_fields(const Level& frame, std::vector<Detection>& rows) {
  std::vector<Comb> combs;
  for (std::size_t i = 0; i < rows.size() && combs.size() < kMostCombs; ++i) {
    if (const auto flux = comb_flux(frame, rows[i])) combs.push_back({i, *flux});
  }
  std::vector<bool> taken(rows.size());
  for (const Comb& first : combs) {
    const Detection& row = rows[first.index];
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
  }
  std::size_t next = 0;
  std::erase_if(rows, [&](const Detection& /*row*/) { return taken[next++]; });
}

}  // namespace dimtarget
