#include "groups/checks.hpp"

#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

// Admits single precision, and thirds typed to five places.
constexpr double kSumTolerance = 1e-4;

bool is_weight(double value) { return value >= 0 && value < kInfinity; }

void check_unbounded_row(ConstRow logs, Index object) {
  for (const double value : logs)
    require(!std::isnan(value), "the log-likelihood of object ", object, " is NaN");
  const double largest = std::ranges::max(logs);
  require(largest < kInfinity, "the log-likelihood of object ", object, " is +infinity");
  require(largest > -kInfinity, "object ", object, " is impossible under every class");
}

}  // namespace

void check_matrix(const Array<double>& matrix, std::string_view name) {
  require(matrix.shape().size() == 2, name, " must have a row for each object and a column for each class");
  require(matrix.cols() > 0 || matrix.shape()[0] == 0, name, " has no classes");
  require(matrix.cols() <= kMaxClasses, name, " has ", matrix.cols(), " classes; the limit is ", kMaxClasses);
}

void check_indices(const Array<Index>& indices, Index objects, Index limit, std::string_view name) {
  require(indices.size() == objects, name, " has ", indices.size(), " entries for ", objects, " objects");
  const Index* bad = std::ranges::find_if(indices, [&](Index index) { return index < 0 || index >= limit; });
  if (bad != indices.end()) require(false, name, " must be from 0 to ", limit - 1, ", not ", *bad);
}

void check_concentration(std::optional<double> concentration) {
  const double value = concentration.value_or(kInfinity);
  require(value >= 1e-9, "concentration must be at least 1e-9, not ", value);
}

void check(const Measurements& measurements) {
  const auto& [values, means, variances] = measurements;
  require(means.size() == variances.size(), "there are ", means.size(), " means but ", variances.size(),
          " variances");
  for (const double mean : means) require(std::isfinite(mean), "means must be finite, not ", mean);
  for (const double variance : variances)
    require(variance > 0 && variance < kInfinity, "variances must be positive and finite, not ", variance);
  for (Index t = 0; t < values.size(); ++t)
    require(std::isfinite(values[t]), "the measurement of object ", t, " is NaN or infinite");
}

void check(const Evidence& evidence) {
  const Array<double>& logs = evidence.log_likelihood;
  check_matrix(logs, "log_likelihood");
  const Index objects = logs.rows();
  for (Index t = 0; t < objects; ++t)
    if (!std::isfinite(sum(row_of(logs, t)))) check_unbounded_row(row_of(logs, t), t);
  for (const double share : evidence.training_prior) require(share > 0, "training_prior must be positive");
  if (!evidence.labels.empty()) check_indices(evidence.labels, objects, logs.cols(), "labels");
}

void check(const HeldOut& held_out) {
  check(held_out.evidence);
  const Array<double>& logs = held_out.evidence.log_likelihood;
  require(!logs.empty(), "there are no held-out objects");
  check_indices(held_out.truth, logs.rows(), logs.cols(), "truth");
}

void check(const CountTable& table, Index classes, std::string_view name) {
  require(!table.weights.empty(), name, " is empty");
  require(table.counts.shape() == Shape{table.weights.size(), classes}, "each row of ", name,
          " needs a weight and ", classes, " counts");
  for (const Index count : table.counts)
    require(count >= 0 && count <= kMaxStates, "the counts in ", name, " must be from 0 to ", kMaxStates,
            ", not ", count);
  for (const double weight : table.weights)
    require(is_weight(weight), "the weights in ", name, " must be finite and not negative, not ", weight);
}

std::vector<double> checked_shares(std::vector<double> shares, Index classes, std::string_view name) {
  require(std::ssize(shares) == classes, name, " has ", shares.size(), " entries for ", classes, " classes");
  for (const double share : shares) require(is_weight(share), name, " must be from 0 to 1, not ", share);
  const double total = normalize(shares);
  require(classes == 0 || std::abs(total - 1) <= kSumTolerance, name, " must sum to 1, not ", total);
  return shares;
}

std::vector<double> checked_prior(const std::vector<double>& shares, const Evidence& evidence) {
  const Index classes = evidence.log_likelihood.cols();
  if (!shares.empty()) return checked_shares(shares, classes, "prior");
  if (!evidence.training_prior.empty()) return checked_shares(evidence.training_prior, classes, "prior");
  std::vector<double> equal(classes, 1.0);
  normalize(equal);
  return equal;
}

Array<double> checked_rates(const Array<double>& confusion, Index classes) {
  require(confusion.shape() == Shape{classes, classes}, "the confusion matrix must be ", classes, " x ",
          classes);
  for (const double value : confusion)
    require(is_weight(value), "the confusion matrix must be finite and not negative, but holds ", value);
  const bool counts = std::ranges::all_of(confusion, [](double value) { return value == std::floor(value); });
  Array<double> rates = confusion;
  for (Index i = 0; i < classes; ++i) {
    const double total = normalize(row_of(rates, i));
    require(total > 0, "the confusion matrix is singular: it has no object of class ", i);
    require(counts || std::abs(total - 1) <= kSumTolerance, "row ", i, " of the confusion matrix sums to ",
            total, "; each row is a true class, and holds whole counts or sums to 1");
  }
  return rates;
}

const Measurements& two_class_measurements(const Evidence& evidence) {
  const auto& [values, means, variances] = evidence.measurements;
  require(means.size() == 2 && evidence.log_likelihood.cols() == 2 &&
              values.size() == evidence.log_likelihood.rows(),
          "this method needs evidence made by from_measurements, with two classes");
  check(evidence.measurements);
  require(means[0] != means[1] || variances[0] != variances[1],
          "the two classes have the same mean and variance");
  return evidence.measurements;
}

}  // namespace dimtarget::groups
