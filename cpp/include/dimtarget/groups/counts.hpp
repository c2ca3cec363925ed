#pragma once

// Distributions over how many objects of each class a group holds.

#include "dimtarget/groups/evidence.hpp"

namespace dimtarget::groups {

/// The most count vectors, of the whole group and of its parts, that are enumerated.
inline constexpr Index kMaxStates = 1'000'000;

struct CountTable {
  Array<Index> counts;    ///< (rows, classes)
  Array<double> weights;  ///< (rows)
};

/// The compositions of up to `max_size` objects, with their probabilities, when each row of `units` arrives a
/// Poisson number of times with its weight as the mean.
CountTable arrivals(const CountTable& units, Index max_size);

/// The posterior over the counts of one group of two classes, given only the sum of its measurements. Row k
/// has k objects of the first class.
CountTable counts_from_sum(const Evidence& evidence, const Prior& prior = {});

}  // namespace dimtarget::groups
