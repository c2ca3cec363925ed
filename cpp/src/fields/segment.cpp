#include <numeric>

#include "dimtarget/fields_hidden.hpp"
#include "fields/checks.hpp"

namespace dimtarget::fields {

// In one dimension a class is a run of the sorted values, so Lloyd's steps need only their running sum.
Array<std::uint8_t> segment(const Array<float>& values, int classes) {
  require(!values.empty(), "there are no values to segment");
  require_all_finite(values, "the values");
  require_within(classes, 1, kMaxClasses, "classes");
  const Index count = std::min<Index>(values.size(), 16381);  // a prime, so as not to fall in step with rows
  std::vector<double> sorted(count), sums(count + 1), centres(classes), bounds(classes - 1);
  for (Index i = 0; i < count; ++i) sorted[i] = values[i * values.size() / count];
  std::ranges::sort(sorted);
  std::partial_sum(sorted.begin(), sorted.end(), sums.begin() + 1);
  const double low = sorted[count / 100], high = sorted[count - 1 - count / 100];
  for (int k = 0; k < classes; ++k) centres[k] = std::lerp(low, high, (k + 0.5) / classes);

  for (int step = 0; step < 300; ++step) {
    for (int k = 0; k + 1 < classes; ++k) bounds[k] = std::midpoint(centres[k], centres[k + 1]);
    for (Index k = 0, begin = 0; k < classes; ++k) {
      const Index end =
          k + 1 < classes ? std::ranges::upper_bound(sorted, bounds[k]) - sorted.begin() : count;
      if (end > begin) centres[k] = (sums[end] - sums[begin]) / (end - begin);
      begin = end;
    }
  }
  Array<std::uint8_t> labels(values.shape(), 0);
  for (const float bound : bounds) {
    std::ranges::transform(labels, values, labels.begin(),
                           [=](int label, float x) { return label + (x > bound); });
  }
  return labels;
}

}  // namespace dimtarget::fields
