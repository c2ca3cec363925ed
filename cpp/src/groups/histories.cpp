#include "groups/histories.hpp"

#include <map>

#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

constexpr std::int64_t kLastFrame = std::int64_t{1} << 52;  // a double still counts frames exactly
constexpr double kLargestValue = 1e100;                     // its square is finite

void check(const Detection& row) {
  require(row.frame >= 0 && row.frame <= kLastFrame, "frames count from 0 to 2^52, but track ", row.track,
          " has a row in frame ", row.frame);
  require(row.plane == 0, "tracks in volumes cannot be classified or grouped");
  for (const double value :
       {row.row, row.col, row.score, row.amplitude, row.flux, row.size, row.position_error, row.pan_row,
        row.pan_col, row.length, row.width, row.angle}) {
    require(std::abs(value) <= kLargestValue, "track ", row.track, " has the value ", value, " in frame ",
            row.frame, "; values must be finite and within 1e100");
  }
}

}  // namespace

std::vector<History> histories_of(std::span<const Detection> rows) {
  std::map<std::int64_t, History> by_track;
  for (const Detection& row : rows) {
    if (row.track < 0) continue;
    check(row);
    by_track[row.track].push_back(&row);
  }
  require(rows.empty() || !by_track.empty(), "no row has a track: the rows must come from a stream");
  std::vector<History> histories;
  for (auto& [id, history] : by_track) {
    std::ranges::sort(history, {}, &Detection::frame);
    require(std::ranges::adjacent_find(history, {}, &Detection::frame) == history.end(), "track ", id,
            " has two rows in one frame: the rows must come from one stream");
    histories.push_back(std::move(history));
  }
  return histories;
}

std::vector<Rows> pieces_of(Rows history, Index longest) {
  const Index rows = std::ssize(history), count = is_confirmed(history) ? (rows + longest - 1) / longest : 0;
  std::vector<Rows> pieces(count);
  for (Index i = 0; i < count; ++i)
    pieces[i] = {history.begin() + i * rows / count, history.begin() + (i + 1) * rows / count};
  return pieces;
}

}  // namespace dimtarget::groups
