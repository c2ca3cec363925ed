#include "groups/lattice.hpp"

#include "dimtarget/groups/counts.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

// Bounds the memory when the caps leave most classes unused. A lattice that fits() stays below it.
constexpr Index kMaxLinks = 32 * kMaxStates;

}  // namespace

bool Lattice::fits(Index size, Index classes) {
  Index states = 1;  // binomial(size + i, i)
  for (Index i = 1; i <= classes && states <= kMaxStates; ++i) states = states * (size + i) / i;
  return states <= kMaxStates;
}

Lattice::Lattice(Index size, std::span<const Index> caps) : classes_(std::ssize(caps)) {
  for (Index t = 0; t < size; ++t) add_level(caps);
}

void Lattice::add_level(std::span<const Index> caps) {
  const State begin = first_[first_.size() - 2];
  const State end = first_.back();
  const auto require_room = [](bool room) {
    require(room, "the group has too many possible compositions to enumerate (the limit is ", kMaxStates,
            " states); only recognize with a concentration takes larger groups");
  };
  require_room(end * classes_ <= kMaxLinks);
  next_.resize(end * classes_, kOutside);
  // Adding classes in rising order reaches each state once.
  for (State state = begin; state < end; ++state) {
    const Origin from = origins_[state];
    for (State i = from.highest; i < classes_; ++i) {
      const State count = i == from.highest ? from.count + 1 : 1;
      if (count > caps[i]) continue;
      next_[state * classes_ + i] = static_cast<State>(origins_.size());
      origins_.push_back({state, i, count});
    }
    require_room(std::ssize(origins_) - kEmpty <= kMaxStates);
  }
  // A lower class gives the same state as adding it first and the highest class after it.
  for (State state = begin; state < end; ++state) {
    const Origin from = origins_[state];
    for (State i = 0; i < from.highest; ++i)
      next_[state * classes_ + i] = next(next(from.parent)[i])[from.highest];
  }
  first_.push_back(static_cast<State>(origins_.size()));
}

Lattice::State Lattice::find(std::span<const Index> counts) const {
  State state = kEmpty;
  for (Index i = 0; i < classes_; ++i)
    for (Index k = 0; k < counts[i]; ++k) state = next(state)[i];
  return state;
}

}  // namespace dimtarget::groups
