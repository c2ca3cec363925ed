#pragma once

#include <algorithm>
#include <vector>

namespace dimtarget {

/// The value that the given share of `values` lies below. Reorders them; there must be at least one.
template <class T>
T quantile(std::vector<T>& values, double share) {
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(share * (values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

}  // namespace dimtarget
