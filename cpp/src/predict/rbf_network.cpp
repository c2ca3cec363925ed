#include <cmath>
#include <numeric>

#include "dimtarget/learned_predictors.hpp"
#include "image/plane.hpp"
#include "image/require.hpp"
#include "predict/rbf_kernels.hpp"
#include "trees/solve.hpp"

namespace dimtarget {
namespace {

using Column = std::vector<double>;

double dot(const Column& a, const Column& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

/// Ridge regression that gains one column at a time.
class GrowingFit {
 public:
  GrowingFit(const Array<float>& targets, Index most_columns, double ridge)
      : targets_(targets.begin(), targets.end()), ridge_(ridge), gram_({most_columns, most_columns}, 0) {}

  void add(Column column) {
    const Index last = std::ssize(columns_);
    right_.push_back(dot(column, targets_));
    columns_.push_back(std::move(column));
    for (Index j = 0; j <= last; ++j) gram_(last, j) = dot(columns_[last], columns_[j]);
    gram_(last, last) += ridge_;
    weights_ = trees::solve_symmetric(gram_, right_);
  }

  const std::vector<double>& weights() const { return weights_; }

  Column errors() const {
    Column errors = targets_;
    for (Index j = 0; j < std::ssize(columns_); ++j) {
      for (Index i = 0; i < std::ssize(errors); ++i) errors[i] -= weights_[j] * columns_[j][i];
    }
    return errors;
  }

 private:
  Column targets_;
  double ridge_;
  Array<double> gram_;
  std::vector<Column> columns_;
  std::vector<double> right_, weights_;
};

Column squared_distances(const Array<float>& inputs, Index centre) {
  Column distances(inputs.cols());
  for (Index k = 0; k < inputs.rows(); ++k) {
    const float* x = inputs.row(k);
    for (Index i = 0; i < inputs.cols(); ++i) distances[i] += std::pow(double{x[i]} - x[centre], 2);
  }
  return distances;
}

void check(const Array<float>& inputs, const Array<float>& targets, const RbfOptions& options) {
  require(options.units >= 0 && options.units <= kMaxRbfUnits, "units must be from 0 to ", kMaxRbfUnits,
          ", not ", options.units);
  require(options.spread > 0 && std::isnormal(static_cast<float>(options.spread * options.spread)),
          "spread, in the inputs' units, must be from 1e-18 to 1e18, not ", options.spread);
  require(options.ridge > 0 && std::isfinite(options.ridge), "ridge must be finite and above 0, not ",
          options.ridge);
  require(options.goal >= 0, "goal must be at least 0, not ", options.goal);
  require(!inputs.empty() && inputs.cols() == targets.size(), "there are ", inputs.cols(), " samples and ",
          targets.size(), " targets");
  const auto finite = [](float value) { return std::isfinite(value); };
  require(std::ranges::all_of(inputs, finite) && std::ranges::all_of(targets, finite),
          "inputs and targets must be finite");
}

}  // namespace

RbfNetwork RbfNetwork::fit(const Array<float>& inputs, const Array<float>& targets,
                           const RbfOptions& options) {
  check(inputs, targets, options);
  const Index count = targets.size();
  RbfNetwork network;
  network.inputs_ = inputs.rows();
  network.spread_ = options.spread;
  GrowingFit fit(targets, options.units + 1, options.ridge);
  fit.add(Column(count, 1));
  std::vector<bool> is_centre(count);
  for (int unit = 0; unit < options.units; ++unit) {
    Column errors = fit.errors();
    if (std::sqrt(dot(errors, errors) / count) <= options.goal) break;
    for (Index i = 0; i < count; ++i) errors[i] = is_centre[i] ? -1 : std::abs(errors[i]);
    const Index worst = std::ranges::max_element(errors) - errors.begin();
    if (is_centre[worst]) break;
    for (Index k = 0; k < inputs.rows(); ++k) network.centres_.push_back(inputs(k, worst));
    Column column = squared_distances(inputs, worst);
    for (Index i = 0; i < count; ++i) {
      if (column[i] == 0) is_centre[i] = true;  // the sample itself, and its copies
      column[i] = std::exp2(-column[i] / (options.spread * options.spread));
    }
    fit.add(std::move(column));
  }
  network.weights_.assign(fit.weights().begin() + 1, fit.weights().end());
  network.peak_ = std::reduce(fit.weights().begin(), fit.weights().end());
  return network;
}

void RbfNetwork::add_to(float* sums, const float* const* inputs, Index count) const {
  const RbfView view{{centres_.data(), inputs_}, weights_.data(), units(), inputs_, spread_, peak_};
  simd::kernels<RbfKernels>().add_network(view, inputs, count, sums);
}

Array<float> RbfNetwork::operator()(const Array<float>& inputs) const {
  require(inputs.rows() == inputs_, "the network takes ", inputs_, " inputs, not ", inputs.rows());
  Array<float> padded({inputs_ + 1, round_up(inputs.cols(), kRbfBlock)}, 0);  // the last row is for the sums
  std::vector<const float*> rows(inputs_);
  for (int k = 0; k < inputs_; ++k) {
    std::copy_n(inputs.row(k), inputs.cols(), padded.row(k));
    rows[k] = padded.row(k);
  }
  add_to(padded.row(inputs_), rows.data(), padded.cols());
  Array<float> result({inputs.cols()});
  std::copy_n(padded.row(inputs_), result.size(), result.data());
  return result;
}

}  // namespace dimtarget
