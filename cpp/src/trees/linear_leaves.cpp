#include "trees/linear_leaves.hpp"

#include <numeric>

#include "image/plane.hpp"
#include "trees/solve.hpp"

namespace dimtarget::trees {
namespace {

constexpr Index kChunk = 1024;  // samples whose z stays in cache while every variable visits it

/// Samples in the order of their bins, so that each bin's moments add up in registers.
struct SortedByBin {
  SortedByBin(std::span<const Row> rows, const std::uint8_t* codes) {
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const int bin = codes[rows[i]];
      members[bin][counts[bin]++] = i;
    }
  }

  std::array<int, kLinearBins> counts{};
  std::array<std::array<std::uint16_t, kChunk + 32>, kLinearBins> members;  // padded to spread over the cache
};

}  // namespace

LinearLeaves::LinearLeaves(const Columns& regressors, std::span<const float> target, double ridge)
    : target_(target),
      ridge_(ridge),
      size_(std::ssize(regressors) + 2),
      padded_size_(round_up(size_, kTileSide)),
      standardised_({std::ssize(target), std::ssize(regressors)}) {
  const Index count = std::ssize(target);
  std::vector<double> deviations;
  double magnitude = 0;
  for (const float* values : regressors) {
    const double mean = std::reduce(values, values + count, 0.0, std::plus<double>{}) / count;
    const auto square = [=](double value) { return (value - mean) * (value - mean); };
    means_.push_back(mean);
    deviations.push_back(
        std::sqrt(std::transform_reduce(values, values + count, 0.0, std::plus{}, square) / count));
    magnitude = std::max(magnitude, std::hypot(mean, deviations.back()));
  }
  // A regressor that varies only by rounding gets no weight, instead of a huge one.
  for (const double deviation : deviations)
    scales_.push_back(deviation > 1e-7 * magnitude ? 1 / deviation : 0);
  for (Index i = 0; i < count; ++i) {
    float* row = standardised_.row(i);
    for (int k = 0; k < size_ - 2; ++k) row[k] = (regressors[k][i] - means_[k]) * scales_[k];
  }
}

void LinearLeaves::gather(std::span<const Row> rows, Array<double>& z) const {
  constexpr Index kAhead = 16;
  const Index count = std::ssize(rows);
  for (Index i = 0; i < count; ++i) {
    __builtin_prefetch(standardised_.row(rows[std::min(i + kAhead, count - 1)]));
    double* to = z.row(i);
    to[0] = 1;
    std::copy_n(standardised_.row(rows[i]), size_ - 2, to + 1);
    to[size_ - 1] = target_[rows[i]];
  }
}

void LinearLeaves::accumulate(std::span<const Row> rows, Variables variables, double* histograms) const {
  const auto add_moments = tree_kernels().add_moments;
  Array<double> z({std::min(kChunk, std::ssize(rows)), padded_size_}, 0);
  for (Index first = 0; first < std::ssize(rows); first += kChunk) {
    const auto chunk = rows.subspan(first, std::min(kChunk, std::ssize(rows) - first));
    gather(chunk, z);
    double* moments = histograms;
    for (const Binned* variable : variables) {
      const SortedByBin sorted(chunk, variable->codes.data());
      for (int b = 0; b < kLinearBins; ++b, moments += sums()) {
        const int count = sorted.counts[b];
        if (count > 0) add_moments({z.data(), padded_size_}, size_, sorted.members[b].data(), count, moments);
      }
    }
  }
}

Cut LinearLeaves::best_cut(const double* histogram, Index min_samples) const {
  const Rows<const double> bins{histogram, sums()};
  Array<double> scratch({kLinearBins, size_, size_ + 1});
  std::array<double, 2 * kLinearBins> errors{};
  tree_kernels().cut_errors(bins, size_, ridge_, scratch.data(), errors.data());

  std::array<double, kLinearBins> below{};
  for (int b = 0; b < kLinearBins; ++b) below[b] = bins[b][0] + (b > 0 ? below[b - 1] : 0);
  Cut best;
  for (int b = 0; b + 1 < kLinearBins; ++b) {
    const double gain = errors[kLinearBins - 1] - errors[b] - errors[kLinearBins + b];
    if (gain > best.gain && std::min(below[b], below.back() - below[b]) >= min_samples) best = {gain, b};
  }
  return best;
}

std::vector<double> LinearLeaves::fit(const double* sums) const {
  const int terms = size_ - 1;
  Array<double> matrix({terms, terms}, 0);
  std::vector<double> right(terms);
  for (int i = 0; i < terms; ++i) {
    for (int j = 0; j <= i; ++j) matrix(i, j) = sums[moment_index(i, j)];
    if (i > 0) matrix(i, i) += ridge_;
    right[i] = sums[moment_index(terms, i)];
  }
  std::vector<double> weights = solve_symmetric(matrix, std::move(right));
  for (int k = 1; k < terms; ++k) {
    weights[k] *= scales_[k - 1];
    weights[0] -= weights[k] * means_[k - 1];
  }
  return weights;
}

}  // namespace dimtarget::trees
