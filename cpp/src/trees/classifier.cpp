#include "trees/classifier.hpp"

#include "image/parallel.hpp"
#include "image/plane.hpp"
#include "trees/constant_leaves.hpp"

namespace dimtarget::trees {
namespace {

constexpr int kMaxFeatures = 1 << 12;
constexpr int kMaxClasses = 256;

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void check(const ClassifierOptions& options) {
  options.grow.check();
  require(options.rounds >= 1 && options.rounds <= kMaxTrees, "rounds must be from 1 to ", kMaxTrees,
          ", not ", options.rounds);
  require(options.bins >= 2 && options.bins <= kMaxBins, "bins must be from 2 to ", kMaxBins, ", not ",
          options.bins);
  require(options.ridge > 0, "ridge must be above 0, not ", options.ridge);
  require(options.subsample > 0 && options.subsample <= 1, "subsample must be above 0 and at most 1, not ",
          options.subsample);
}

/// Returns the number of outputs.
int check(const ClassifierData& data) {
  const Index count = data.features.rows();
  require(count > 0 && count <= std::numeric_limits<Row>::max(), "there must be from 1 to 2^32 - 1 samples");
  require(data.features.cols() <= kMaxFeatures, "there must be at most ", kMaxFeatures, " features");
  require(all_finite(data.features), "features must be finite");
  require(std::ssize(data.labels) == count, "there are ", count, " samples but ", data.labels.size(),
          " labels");
  require(data.weights.empty() || std::ssize(data.weights) == count, "there are ", count, " samples but ",
          data.weights.size(), " weights");
  require(all_finite(data.weights) && std::ranges::all_of(data.weights, [](float w) { return w >= 0; }),
          "weights must be finite and not negative");
  const auto [least, most] = std::ranges::minmax(data.labels);
  require(least >= 0 && most < kMaxClasses, "labels must be from 0 to ", kMaxClasses - 1);
  const int classes = std::max(most + 1, 2);
  for (int label = 0; label < classes; ++label) {
    require(std::ranges::count(data.labels, label) > 0, "no sample has the label ", label);
  }
  const int outputs = classes == 2 ? 1 : classes;
  require(data.start.empty() || (std::ssize(data.start) == count * outputs && all_finite(data.start)),
          "start must hold ", outputs, " finite scores for each sample");
  return outputs;
}

/// A (sample, column) matrix as (column, sample), with zeros up to a whole block of samples.
Array<float> by_column(const float* values, Index count, Index columns) {
  Array<float> result({columns, round_up(count, kSampleBlock)}, 0);
  for (Index i = 0; i < count; ++i) {
    for (Index c = 0; c < columns; ++c) result(c, i) = values[i * columns + c];
  }
  return result;
}

Columns columns_of(const Array<float>& matrix) {
  Columns columns(matrix.rows());
  for (Index c = 0; c < matrix.rows(); ++c) columns[c] = matrix.row(c);
  return columns;
}

/// The softmax of (output, sample) scores. A single output competes with a score of 0.
Array<double> probabilities(const Array<float>& scores) {
  const Index outputs = scores.rows();
  Array<double> result(scores.shape());
  for (Index i = 0; i < scores.cols(); ++i) {
    double top = outputs == 1 ? 0 : scores(0, i);
    for (Index k = 0; k < outputs; ++k) top = std::max<double>(top, scores(k, i));
    double total = outputs == 1 ? std::exp(-top) : 0;
    for (Index k = 0; k < outputs; ++k) total += result(k, i) = std::exp(scores(k, i) - top);
    for (Index k = 0; k < outputs; ++k) result(k, i) /= total;
  }
  return result;
}

void differentiate(const ClassifierData& data, const double* probability, int label,
                   std::span<Derivatives> derivatives) {
  for (Index i = 0; i < std::ssize(derivatives); ++i) {
    const double weight = data.weights.empty() ? 1 : data.weights[i];
    const double p = probability[i];
    derivatives[i] = {weight * (p - (data.labels[i] == label)), weight * p * (1 - p)};
  }
}

}  // namespace

Classifier Classifier::train(const ClassifierData& data, const ClassifierOptions& options) {
  check(options);
  const int outputs = check(data);
  const Index count = data.features.rows();
  Classifier result;
  result.features_ = data.features.cols();
  result.forests_.resize(outputs);

  const Array<float> features = by_column(data.features.data(), count, result.features_);
  const Columns columns = columns_of(features);
  std::vector<Binned> binned(result.features_);
  std::vector<const Binned*> variables(result.features_);
  parallel_for(result.features_, options.threads,
               [&](Index v) { variables[v] = &(binned[v] = Binned(columns[v], count, options.bins)); });

  Array<float> scores = data.start.empty() ? Array<float>({outputs, features.cols()}, 0)
                                           : by_column(data.start.data(), count, outputs);
  std::vector<Derivatives> derivatives(count);
  const ConstantLeaves model(derivatives, options.bins, options.ridge);
  Grower grower(model, variables, options.threads);
  const std::vector<Row> rows = all_rows(count);
  for (int round = 0; round < options.rounds; ++round) {
    const Array<double> probability = probabilities(scores);
    for (int k = 0; k < outputs; ++k) {
      differentiate(data, probability.row(k), outputs == 1 ? 1 : k, derivatives);
      result.forests_[k].push_back(grower.grow(subsample(rows, options.subsample, round), options.grow));
      result.forests_[k].back().add_to(scores.row(k), columns, {}, 0, features.cols());
    }
  }
  return result;
}

Array<float> Classifier::scores(const Array<float>& features) const {
  require(features.cols() == features_, "the classifier takes ", features_, " features, not ",
          features.cols());
  Array<float> result({features.rows(), outputs()});
  for (Index first = 0; first < features.rows(); first += kSampleBlock) {
    const Index count = std::min<Index>(kSampleBlock, features.rows() - first);
    const Array<float> block = by_column(features.row(first), count, features_);
    const Columns columns = columns_of(block);
    for (int k = 0; k < outputs(); ++k) {
      std::array<float, kSampleBlock> sums{};
      for (const Tree& tree : forests_[k]) tree.add_to(sums.data(), columns, {}, 0, kSampleBlock);
      for (Index i = 0; i < count; ++i) result(first + i, k) = sums[i];
    }
  }
  return result;
}

void Classifier::write(model::Writer& writer) const {
  writer.put<std::uint32_t>(features_);
  writer.put<std::uint32_t>(outputs());
  for (const Forest& forest : forests_) write_forest(writer, forest);
}

Classifier Classifier::read(model::Reader& reader) {
  Classifier result;
  result.features_ = reader.get_count(1, kMaxFeatures, "the number of features");
  result.forests_.resize(reader.get_count(1, kMaxClasses, "the number of outputs"));
  for (Forest& forest : result.forests_) forest = read_forest(reader, result.features_, 0);
  return result;
}

}  // namespace dimtarget::trees
