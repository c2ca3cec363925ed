#include "trees/grower.hpp"

#include <functional>
#include <numeric>

#include "image/parallel.hpp"

namespace dimtarget::trees {
namespace {

// Beyond this, a waiting leaf gives up its histograms, and both its children are scanned.
constexpr Index kMaxHistogramBytes = Index{1} << 26;

}  // namespace

void GrowOptions::check() const {
  require(leaves >= 1 && leaves <= kMaxLeaves, "leaves must be from 1 to ", kMaxLeaves, ", not ", leaves);
  require(min_samples >= 1, "min_samples must be at least 1, not ", min_samples);
  require(max_depth >= 0, "max_depth must be at least 0, not ", max_depth);
  require(variables >= 1, "variables must be at least 1, not ", variables);
  require(rate > 0 && rate <= 1, "rate must be above 0 and at most 1, not ", rate);
}

struct Grower::Leaf {
  std::span<Row> rows;
  int depth = 0;
  std::vector<double> sums{};
  Array<double> histograms{};
  Cut cut{};
  int variable = 0;
  std::vector<double> lower_sums{};
};

std::vector<double> Grower::sum_of_bins(const double* histogram, int count) const {
  std::vector<double> total(model_.sums());
  for (int b = 0; b < count; ++b, histogram += total.size()) {
    std::transform(total.begin(), total.end(), histogram, total.begin(), std::plus{});
  }
  return total;
}

/// Takes the variables that have served least, at random among equals, and returns their indices.
std::vector<int> Grower::deal_variables() {
  turns_.resize(all_variables_.size());
  std::vector<int> dealt(all_variables_.size());
  std::iota(dealt.begin(), dealt.end(), 0);
  std::ranges::sort(dealt, {}, [&](int v) { return turns_[v] + draw(~trees_grown_, v); });
  dealt.resize(std::min<Index>(std::ssize(dealt), options_.variables));
  std::ranges::sort(dealt);
  ++trees_grown_;
  variables_.clear();
  for (const int v : dealt) {
    variables_.push_back(all_variables_[v]);
    ++turns_[v];
  }
  return dealt;
}

bool Grower::may_split(const Leaf& leaf) const {
  return leaf.depth < options_.max_depth && std::ssize(leaf.rows) / 2 >= options_.min_samples;
}

void Grower::scan(Leaf& leaf, Variables variables) {
  const Shape shape{std::ssize(variables_), histogram_size()};
  if (spare_histograms_.empty() || spare_histograms_.back().shape() != shape)
    spare_histograms_.emplace_back(shape);
  leaf.histograms = std::move(spare_histograms_.back());
  spare_histograms_.pop_back();
  ++histograms_in_use_;
  // Threads divide the variables, not the samples, so each sum has one order.
  const Index count = std::ssize(variables);
  const Index groups = std::min<Index>(count, thread_count(threads_));
  parallel_for(groups, threads_, [&](Index group) {
    const Index first = count * group / groups;
    const Index end = count * (group + 1) / groups;
    std::fill(leaf.histograms.row(first), leaf.histograms.row(end), 0);
    model_.accumulate(leaf.rows, variables.subspan(first, end - first), leaf.histograms.row(first));
  });
}

void Grower::release(Leaf& leaf) {
  if (leaf.histograms.empty()) return;
  spare_histograms_.push_back(std::exchange(leaf.histograms, {}));
  --histograms_in_use_;
}

void Grower::choose_cut(Leaf& leaf) {
  if (may_split(leaf)) {
    std::vector<Cut> cuts(variables_.size());
    parallel_for(std::ssize(cuts), threads_,
                 [&](Index v) { cuts[v] = model_.best_cut(leaf.histograms.row(v), options_.min_samples); });
    leaf.variable = std::ranges::max_element(cuts, {}, &Cut::gain) - cuts.begin();
    leaf.cut = cuts[leaf.variable];
    leaf.lower_sums = sum_of_bins(leaf.histograms.row(leaf.variable), leaf.cut.bin + 1);
  }
  const Index bytes = histograms_in_use_ * leaf.histograms.size() * Index{sizeof(double)};
  if (leaf.cut.gain <= 0 || bytes > kMaxHistogramBytes) release(leaf);
}

/// Keeps the lower side, with the histograms of both, and returns the upper side.
Grower::Leaf Grower::split(Leaf& leaf) {
  const std::uint8_t* codes = variables_[leaf.variable]->codes.data();
  const int last_bin = std::exchange(leaf.cut, {}).bin;
  Row* lower_end = leaf.rows.data();
  Row* moved_end = moved_.data();
  for (const Row row : leaf.rows) {
    const bool moves = codes[row] > last_bin;
    *lower_end = *moved_end = row;
    lower_end += !moves;
    moved_end += moves;
  }
  Leaf upper{{lower_end, std::copy(moved_.data(), moved_end, lower_end)}, ++leaf.depth, leaf.sums};
  leaf.rows = {leaf.rows.data(), lower_end};
  leaf.sums = leaf.lower_sums;
  std::ranges::transform(upper.sums, leaf.sums, upper.sums.begin(), std::minus{});
  return upper;
}

/// Scans the smaller side only: the other's histograms are what it leaves of the parent's.
void Grower::examine(Leaf& lower, Leaf& upper) {
  if (!may_split(lower) && !may_split(upper)) return release(lower);
  const bool lower_is_smaller = lower.rows.size() < upper.rows.size();
  if (lower_is_smaller) std::swap(lower.histograms, upper.histograms);
  Leaf& smaller = lower_is_smaller ? lower : upper;
  Leaf& larger = lower_is_smaller ? upper : lower;
  scan(smaller, variables_);
  if (larger.histograms.empty()) {
    scan(larger, variables_);
  } else {
    std::ranges::transform(larger.histograms, smaller.histograms, larger.histograms.begin(), std::minus{});
  }
  choose_cut(smaller);
  choose_cut(larger);
}

Tree Grower::grow(std::vector<Row> rows, const GrowOptions& options) {
  options_ = options;
  const std::vector<int> dealt = deal_variables();
  moved_.resize(rows.size());
  std::vector<Leaf> leaves;
  Leaf& root = leaves.emplace_back(Leaf{rows});
  scan(root, Variables(variables_).first(options.leaves > 1 ? variables_.size() : 1));
  root.sums = sum_of_bins(root.histograms.data(), model_.bins());
  if (options.leaves > 1) choose_cut(root);

  std::vector<Split> splits;
  Index total_depth = 0;
  const auto mean = [&](Index total) { return static_cast<double>(total) / std::ssize(rows); };
  const auto affordable_gain = [&](const Leaf& leaf) {
    return mean(total_depth + std::ssize(leaf.rows)) <= options.max_mean_depth ? leaf.cut.gain : 0;
  };
  while (std::ssize(leaves) < options.leaves) {
    const auto best = std::ranges::max_element(leaves, {}, affordable_gain);
    if (affordable_gain(*best) <= 0) break;
    splits.push_back({static_cast<int>(best - leaves.begin()), dealt[best->variable],
                      variables_[best->variable]->thresholds[best->cut.bin]});
    total_depth += std::ssize(best->rows);
    Leaf upper = split(*best);
    if (std::ssize(leaves) + 1 < options.leaves) examine(*best, upper);
    leaves.push_back(std::move(upper));
  }

  std::vector<float> coefficients;
  for (Leaf& leaf : leaves) {
    release(leaf);
    for (const double value : model_.fit(leaf.sums.data())) coefficients.push_back(options.rate * value);
  }
  return {std::move(splits), coefficients, mean(total_depth)};
}

}  // namespace dimtarget::trees
