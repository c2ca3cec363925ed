#include "trees/bins.hpp"

#include <bit>
#include <limits>

#include "trees/sampling.hpp"

namespace dimtarget::trees {
namespace {

std::vector<float> sorted_sample(const float* values, Index count, Index most) {
  std::vector<float> sample(std::min(count, most));
  for (Index i = 0; i < std::ssize(sample); ++i) {
    // One from each stratum: a fixed step could fall on the same few columns of an image.
    const Index at = count <= most ? i : static_cast<Index>((i + draw(0, i)) * count / most);
    sample[i] = values[std::min(at, count - 1)];
  }
  std::ranges::sort(sample);
  return sample;
}

std::vector<float> quantiles(const std::vector<float>& sorted, int bins) {
  std::vector<float> thresholds;
  std::ranges::unique_copy(sorted, std::back_inserter(thresholds));
  if (std::ssize(thresholds) < bins) return thresholds;
  thresholds.clear();
  // Each bin takes its share of what is left, so that a common value uses up one bin only.
  for (auto next = sorted.begin(); bins > 1 && next != sorted.end(); --bins) {
    thresholds.push_back(next[(sorted.end() - next - 1) / bins]);
    next = std::upper_bound(next, sorted.end(), thresholds.back());
  }
  return thresholds;
}

}  // namespace

Binned::Binned(const float* values, Index count, int bins)
    : thresholds(quantiles(sorted_sample(values, count, 512 * bins), bins)), codes(count) {
  std::vector<float> padded = thresholds;
  padded.resize(std::bit_ceil(thresholds.size() + 1), std::numeric_limits<float>::infinity());
  const float* edges = padded.data();
  const int half = std::ssize(padded) / 2;
  for (Index i = 0; i < count; ++i) {
    const float value = values[i];
    int bin = 0;
    for (int step = half; step > 0; step /= 2) bin += step * (value > edges[bin + step - 1]);
    codes[i] = bin;
  }
}

}  // namespace dimtarget::trees
