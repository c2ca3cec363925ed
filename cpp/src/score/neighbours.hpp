#pragma once

#include "score/features.hpp"

namespace dimtarget {

/// Fills in what each peak's features say of the other peaks: `support` and `neighbours`.
void describe_neighbours(const Rect& frame, std::span<const Candidate> peaks, std::span<const Outline> spots,
                         std::span<Features> features, Threads threads);

}  // namespace dimtarget
