#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace dimtarget::trees {

/// The index of a training sample.
using Row = std::uint32_t;

/// A number in [0, 1) that looks random but depends only on its arguments (the SplitMix64 mixer).
constexpr double draw(std::uint64_t stream, std::uint64_t counter) {
  std::uint64_t x = (stream + 1) * 0xD1B54A32D192ED03 + counter * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return static_cast<std::int64_t>((x ^ (x >> 31)) >> 11) * 0x1p-53;
}

/// The rows below `count` for which keep(row) holds.
template <class Keep>
std::vector<Row> rows_where(Row count, const Keep& keep) {
  std::vector<Row> rows(count);
  std::size_t kept = 0;
  for (Row row = 0; row < count; ++row) {
    rows[kept] = row;
    kept += keep(row);
  }
  rows.resize(kept);
  return rows;
}

inline std::vector<Row> all_rows(Row count) {
  return rows_where(count, [](Row) { return true; });
}

/// About `fraction` of the rows, and at least one: another choice for each `stream`.
inline std::vector<Row> subsample(std::span<const Row> rows, double fraction, std::uint64_t stream) {
  std::vector<Row> chosen = rows_where(rows.size(), [=](Row i) { return draw(stream, i) < fraction; });
  if (chosen.empty()) chosen.push_back(0);
  for (Row& i : chosen) i = rows[i];
  return chosen;
}

}  // namespace dimtarget::trees
