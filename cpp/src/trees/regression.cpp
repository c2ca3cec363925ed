#include "trees/regression.hpp"

#include "trees/linear_leaves.hpp"

namespace dimtarget::trees {

double operations(std::span<const Tree> trees) {
  double total = 0;
  for (const Tree& tree : trees) total += tree.mean_depth() + 2 * tree.regressors();
  return total;
}

Forest fit_regression(const RegressionData& data, std::span<const Row> rows, const RegressionOptions& options,
                      Threads threads) {
  const Index count = std::ssize(data.target);
  std::vector<float> residual(data.target.begin(), data.target.end());
  const LinearLeaves model(data.regressors, residual, options.ridge);
  Grower grower(model, data.binned, threads);

  Forest forest;
  const auto depth_left = [&] {
    constexpr double kRounding = 1e-9;  // so that no order of adding up the costs exceeds the budget
    return options.budget - operations(forest) - 2 * std::ssize(data.regressors) - kRounding;
  };
  GrowOptions grow = options.grow;
  grow.max_mean_depth = depth_left();
  forest.push_back(
      grower.grow({rows.begin(), rows.end()},
                  options.boosted ? GrowOptions{.leaves = 1, .variables = grow.variables} : grow));
  if (!options.boosted) return forest;

  std::vector<float> fitted(count);
  for (int t = 0; t < options.trees && depth_left() >= 1; ++t) {
    forest.back().add_to(fitted.data(), data.variables, data.regressors, 0, count);
    std::ranges::transform(data.target, fitted, residual.begin(), std::minus{});
    grow.max_mean_depth = depth_left();
    forest.push_back(grower.grow({rows.begin(), rows.end()}, grow));
  }
  return forest;
}

}  // namespace dimtarget::trees
