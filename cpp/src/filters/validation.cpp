#include "filters/validation.hpp"

#include <map>
#include <numeric>

#include "fields/distributions.hpp"
#include "image/parallel.hpp"

namespace dimtarget::filters {
namespace {

constexpr int kFolds = 4;
constexpr int kMinBlocks = 16;
constexpr Index kBlockSide = 32;
constexpr double kLeastFall = 0.005;  // of the error, for features to be worth their cost

/// Numbers the blocks that hold a sample, in the order they are met, and returns how many there are.
int number_blocks(const Samples& samples, Index side, std::vector<int>& block_of) {
  std::map<std::array<Index, 3>, int> numbers;
  block_of.clear();
  for (const Samples::Origin& at : samples.origins) {
    block_of.push_back(
        numbers.try_emplace({at.image, at.row / side, at.col / side}, numbers.size()).first->second);
  }
  return std::ssize(numbers);
}

double mean_square(const HeldOut& result, const Samples& samples) {
  return std::reduce(result.by_block.begin(), result.by_block.end()) / samples.size();
}

}  // namespace

BlockValidation::BlockValidation(const Trainer& trainer)
    : trainer_(trainer), blocks_(number_blocks(trainer.samples(), kMaxElements, block_of_)) {
  for (Index side = kBlockSide; blocks_ < kMinBlocks; side /= 2) {
    blocks_ = number_blocks(trainer.samples(), side, block_of_);
  }
}

std::vector<HeldOut> BlockValidation::stages(const Design& design) const {
  const Samples& samples = trainer_.samples();
  std::array<trees::Forest, kFolds> forests;
  parallel_for(kFolds, trainer_.threads(), [&](Index fold) {
    const auto trains = [&](trees::Row i) { return block_of_[i] % kFolds != fold; };
    forests[fold] = trainer_.fit(design, trees::rows_where(samples.size(), trains));
  });

  // A budget may end the folds' forests at different lengths.
  std::vector<HeldOut> results(std::ranges::min_element(forests, {}, &trees::Forest::size)->size(),
                               {.by_block = std::vector<double>(blocks_)});
  for (int fold = 0; fold < kFolds; ++fold) {
    const auto held =
        trees::rows_where(samples.size(), [&](trees::Row i) { return block_of_[i] % kFolds == fold; });
    std::vector<float> errors(samples.target().begin(), samples.target().end());
    for (Index t = 0; t < std::ssize(results); ++t) {
      trainer_.subtract(forests[fold][t], design, errors);
      for (const trees::Row i : held) results[t].by_block[block_of_[i]] += double{errors[i]} * errors[i];
      results[t].cost += trainer_.cost(design, std::span(forests[fold]).first(t + 1)) / kFolds;
    }
  }
  for (HeldOut& result : results) result.error = mean_square(result, samples);
  return results;
}

HeldOut BlockValidation::constant() const {
  const std::span<const float> target = trainer_.samples().target();
  const double mean = std::accumulate(target.begin(), target.end(), 0.0) / std::ssize(target);
  HeldOut result{.by_block = std::vector<double>(blocks_)};
  for (Index i = 0; i < std::ssize(target); ++i)
    result.by_block[block_of_[i]] += std::pow(target[i] - mean, 2);
  result.error = mean_square(result, trainer_.samples());
  return result;
}

Trial BlockValidation::compare(const HeldOut& current, const HeldOut& larger) const {
  std::vector<double> falls(blocks_);
  std::ranges::transform(current.by_block, larger.by_block, falls.begin(), std::minus{});
  const double t = paired_t(falls);
  const bool kept =
      t > fields::upper_quantile(0.025, blocks_ - 1) && larger.error < (1 - kLeastFall) * current.error;
  return {.error = larger.error, .cost = larger.cost, .kept = kept, .evidence = t};
}

}  // namespace dimtarget::filters
