#include "trees/constant_leaves.hpp"

namespace dimtarget::trees {

void ConstantLeaves::accumulate(std::span<const Row> rows, Variables variables, double* histograms) const {
  typedef double Sums __attribute__((vector_size(kSums * sizeof(double)), aligned(8), may_alias));
  constexpr Index kChunk = 512;
  Sums terms[kChunk];
  for (Index first = 0; first < std::ssize(rows); first += kChunk) {
    const Row* chunk = rows.data() + first;
    const Index count = std::min(kChunk, std::ssize(rows) - first);
    for (Index i = 0; i < count; ++i) {
      terms[i] = Sums{1, derivatives_[chunk[i]].gradient, derivatives_[chunk[i]].curvature, 0};
    }
    Sums* histogram = reinterpret_cast<Sums*>(histograms);
    for (const Binned* variable : variables) {
      const std::uint8_t* codes = variable->codes.data();
      for (Index i = 0; i < count; ++i) histogram[codes[chunk[i]]] += terms[i];
      histogram += bins_;
    }
  }
}

Cut ConstantLeaves::best_cut(const double* histogram, Index min_samples) const {
  using Sums = std::array<double, kSums>;
  const auto add_bin = [&](Sums& sums, int b) {
    for (int s = 0; s < kSums; ++s) sums[s] += histogram[b * kSums + s];
  };
  const auto fall = [&](double gradient, double curvature) {
    return gradient * gradient / (curvature + ridge_);
  };
  Sums all{};
  for (int b = 0; b < bins_; ++b) add_bin(all, b);
  const double unsplit = fall(all[kGradient], all[kCurvature]);
  Sums lower{};
  Cut best;
  for (int b = 0; b + 1 < bins_; ++b) {
    add_bin(lower, b);
    if (std::min(lower[kCount], all[kCount] - lower[kCount]) < min_samples) continue;
    const double gain = fall(lower[kGradient], lower[kCurvature]) +
                        fall(all[kGradient] - lower[kGradient], all[kCurvature] - lower[kCurvature]) -
                        unsplit;
    if (gain > best.gain) best = {gain, b};
  }
  return best;
}

std::vector<double> ConstantLeaves::fit(const double* sums) const {
  return {-sums[kGradient] / (sums[kCurvature] + ridge_)};
}

}  // namespace dimtarget::trees
