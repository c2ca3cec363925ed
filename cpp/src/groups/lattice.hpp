#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget::groups {

/// The count vectors with a sum of at most `size` and no entry above its cap, numbered in order of their
/// sums.
class Lattice {
 public:
  using State = std::int32_t;
  static constexpr State kOutside = 0;  ///< stands for every vector beyond the caps
  static constexpr State kEmpty = 1;

  /// A state is its parent plus one object of its highest class, of which it then has `count`.
  struct Origin {
    State parent, highest, count;
  };

  /// Whether the lattice without caps has at most kMaxStates states.
  static bool fits(Index size, Index classes);

  Lattice(Index size, std::span<const Index> caps);

  State states() const { return first_.back(); }
  /// The states with sum t are first(t) ... first(t + 1) - 1.
  State first(Index t) const { return first_[t]; }
  /// The state after one more object, for each class.
  const State* next(State state) const { return &next_[state * classes_]; }
  const Origin& origin(State state) const { return origins_[state]; }

  State find(std::span<const Index> counts) const;

 private:
  void add_level(std::span<const Index> caps);

  Index classes_;
  std::vector<State> first_{kEmpty, kEmpty + 1};
  std::vector<State> next_;
  std::vector<Origin> origins_{{kOutside, 0, 0}, {kOutside, 0, 0}};
};

}  // namespace dimtarget::groups
