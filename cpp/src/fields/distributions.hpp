#pragma once

#include <limits>

namespace dimtarget::fields {

/// The degrees of freedom at which Student's distribution is the normal one.
inline constexpr double kNormal = std::numeric_limits<double>::infinity();

/// The chance that a standard normal number exceeds x.
double normal_tail(double x);

/// The logarithm of the chance that Student's variable exceeds x. It is finite for any finite x.
double log_tail(double x, double degrees = kNormal);

/// The value that Student's variable exceeds with the given chance, which is inside (0, 1).
double upper_quantile(double chance, double degrees = kNormal);

}  // namespace dimtarget::fields
