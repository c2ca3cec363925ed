#include "trees/tree.hpp"

#include "image/plane.hpp"

namespace dimtarget::trees {

Tree::Tree(std::vector<Split> splits, std::span<const float> coefficients, double mean_depth)
    : splits_(std::move(splits)), children_(splits_.size()), mean_depth_(mean_depth) {
  std::vector<int*> link_to(leaves());
  for (int s = 0; s + 1 < leaves(); ++s) {
    const int leaf = splits_[s].leaf;
    if (s > 0) *link_to[leaf] = s;
    children_[s] = {~leaf, ~(s + 1)};
    link_to[leaf] = &children_[s].front();
    link_to[s + 1] = &children_[s].back();
  }
  const Index terms = std::ssize(coefficients) / leaves();
  coefficients_ = Array<float>({terms, round_up(leaves(), kLeafPadding)}, 0);
  for (Index i = 0; i < std::ssize(coefficients); ++i) coefficients_(i % terms, i / terms) = coefficients[i];
}

void Tree::add_to(float* sums, const Columns& variables, const Columns& regressors, Index first,
                  Index end) const {
  constexpr int kMostLeavesReplayed = 512;  // beyond this, descending one sample at a time is quicker
  const Index rest = leaves() > kMostLeavesReplayed ? first : end - (end - first) % kSampleBlock;
  const TreeView view{
      splits_.data(), leaves(), this->regressors(), {coefficients_.data(), coefficients_.cols()}};
  tree_kernels().add_tree(view, variables.data(), regressors.data(), first, rest, sums);
  for (Index i = rest; i < end; ++i) {
    const int leaf = leaf_of([&](int v) { return variables[v][i]; });
    float value = coefficients_(0, leaf);
    for (int k = 0; k < view.regressors; ++k) value += coefficients_(k + 1, leaf) * regressors[k][i];
    sums[i] += value;
  }
}

void Tree::write(model::Writer& writer) const {
  writer.put<std::uint32_t>(leaves());
  writer.put<double>(mean_depth_);
  for (const Split& split : splits_) {
    writer.put<std::uint32_t>(split.leaf);
    writer.put<std::uint32_t>(split.variable);
    writer.put<float>(split.threshold);
  }
  for (int leaf = 0; leaf < leaves(); ++leaf) {
    for (int term = 0; term <= regressors(); ++term) writer.put<float>(coefficients_(term, leaf));
  }
}

Tree Tree::read(model::Reader& reader, int variables, int regressors) {
  const int leaves = reader.get_count(1, kMaxLeaves, "a tree's number of leaves");
  const auto mean_depth = reader.get<double>();
  model::expect(mean_depth >= 0 && mean_depth < leaves, "a tree's mean depth is impossible");
  std::vector<Split> splits;
  while (std::ssize(splits) + 1 < leaves) {
    splits.push_back({.leaf = reader.get_count(0, std::ssize(splits), "the leaf that a split divides"),
                      .variable = reader.get_count(0, variables - 1, "a split's variable"),
                      .threshold = reader.get<float>()});
  }
  std::vector<float> coefficients;
  while (std::ssize(coefficients) < leaves * (regressors + 1)) coefficients.push_back(reader.get<float>());
  return {std::move(splits), coefficients, mean_depth};
}

void write_forest(model::Writer& writer, const Forest& forest) {
  writer.put<std::uint32_t>(forest.size());
  for (const Tree& tree : forest) tree.write(writer);
}

Forest read_forest(model::Reader& reader, int variables, int regressors) {
  const int count = reader.get_count(1, kMaxTrees + 1, "the number of trees");  // and a linear model
  Forest forest;
  while (std::ssize(forest) < count) forest.push_back(Tree::read(reader, variables, regressors));
  return forest;
}

}  // namespace dimtarget::trees
