#pragma once

#include "groups/batch.hpp"

namespace dimtarget::groups {

/// The shares of greatest likelihood, after adding `added` objects in the proportions of the prior.
void expectation_maximization(const Group& group, double added, Row shares);

}  // namespace dimtarget::groups
