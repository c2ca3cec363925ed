#pragma once

#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget::trees {

/// Solves normal equations. Reads the lower triangle of the first right.size() rows of `matrix`.
std::vector<double> solve_symmetric(const Array<double>& matrix, std::vector<double> right);

}  // namespace dimtarget::trees
