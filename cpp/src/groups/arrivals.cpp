#include <map>

#include "dimtarget/groups/counts.hpp"
#include "groups/checks.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

// Above this, the chance that nothing arrives underflows.
constexpr double kMaxTotalRate = 700;

// Bounds the time, at about a second.
constexpr Index kMaxWork = 32 * kMaxStates;

}  // namespace

// Panjer's recursion: |c| p(c) is the sum over units u of rate(u) |u| p(c - u).
CountTable arrivals(const CountTable& units, Index max_size) {
  const Index classes = units.counts.cols();
  check(units, classes, "units");
  require(max_size >= 0, "max_size cannot be negative, as ", max_size, " is");
  const double total_rate = sum({units.weights.begin(), units.weights.end()});
  require(total_rate <= kMaxTotalRate, "the rates may sum to at most ", kMaxTotalRate, ", not ", total_rate);

  // Ordered by size first, so an entry is complete when the loop reaches it.
  std::map<std::pair<Index, std::vector<Index>>, double> chances;
  chances[{0, std::vector<Index>(classes)}] = std::exp(-total_rate);
  for (const auto& [state, chance] : chances) {
    for (Index r = 0; r < units.weights.size(); ++r) {
      const auto unit = row_of(units.counts, r);
      const Index added = std::reduce(unit.begin(), unit.end());
      require(added > 0, "each unit needs at least one object");
      auto [size, counts] = state;
      size += added;
      if (size > max_size) continue;
      std::ranges::transform(counts, unit, counts.begin(), std::plus{});
      chances[{size, std::move(counts)}] += chance * units.weights[r] * added / size;
    }
    require(std::ssize(chances) <= std::min(kMaxStates, kMaxWork / units.counts.size()),
            "these units make too many compositions; lower max_size");
  }

  CountTable table{Array<Index>({std::ssize(chances), classes}), Array<double>(Shape{std::ssize(chances)})};
  for (Index r = 0; const auto& [state, chance] : chances) {
    std::ranges::copy(state.second, table.counts.row(r));
    table.weights[r++] = chance;
  }
  return table;
}

}  // namespace dimtarget::groups
