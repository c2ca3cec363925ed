#include <doctest/doctest.h>

#include <numeric>
#include <random>

#include "trees/classifier.hpp"

using namespace dimtarget;
using namespace dimtarget::trees;

namespace {

constexpr int kFeatures = 4;
constexpr int kLevels = 10;  // few enough for a bin each, so that binning loses no cut

struct Problem {
  Problem(Index count, int classes) : outputs(classes == 2 ? 1 : classes), features({count, kFeatures}) {
    std::mt19937 random(classes);
    const auto uniform = [&] { return random() * 0x1p-32; };
    for (float& value : features) value = static_cast<int>(random() % kLevels) - 5;
    for (Index i = 0; i < count; ++i) {
      const int pattern = (features(i, 0) * features(i, 1) > 0) + 2 * (features(i, 2) > 2);
      labels.push_back((uniform() < 0.2 ? random() : pattern) % classes);
      weights.push_back(0.2 + 3 * uniform());
      for (int k = 0; k < outputs; ++k) start.push_back(uniform() - 0.5);
    }
  }

  ClassifierData data() const { return {features, labels, weights, start}; }

  int outputs;
  Array<float> features;
  std::vector<int> labels;
  std::vector<float> weights, start;
};

/// Newton boosting by brute force: no bins, histograms or subtraction.
struct Reference {
  using Group = std::vector<Index>;

  std::pair<double, double> totals(const Group& group) const {
    double g = 0, h = options.ridge;
    for (const Index i : group) {
      g += gradient[i];
      h += curvature[i];
    }
    return {g, h};
  }

  double worth(const Group& group) const { return std::pow(totals(group).first, 2) / totals(group).second; }

  void split_best(std::vector<Group>& leaves) const {
    double best = 0;
    std::vector<Group> result = leaves;
    for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      for (int cut = 0; cut < kFeatures * kLevels; ++cut) {
        Group low, high;
        for (const Index i : leaves[leaf]) {
          (problem.features(i, cut / kLevels) <= cut % kLevels - 5 ? low : high).push_back(i);
        }
        const double gain = worth(low) + worth(high) - worth(leaves[leaf]);
        if (gain <= best || std::min(std::ssize(low), std::ssize(high)) < options.grow.min_samples) continue;
        best = gain;
        result = leaves;
        result[leaf] = low;
        result.push_back(high);
      }
    }
    leaves = result;
  }

  void add_tree(const std::vector<double>& before, int output) {
    const int outputs = problem.outputs;
    for (Index i = 0; i < count; ++i) {
      double total = outputs == 1;
      for (int k = 0; k < outputs; ++k) total += std::exp(before[i * outputs + k]);
      const double p = std::exp(before[i * outputs + output]) / total;
      gradient[i] = problem.weights[i] * (p - (problem.labels[i] == (outputs == 1 ? 1 : output)));
      curvature[i] = problem.weights[i] * p * (1 - p);
    }
    std::vector<Group> leaves{Group(count)};
    std::iota(leaves[0].begin(), leaves[0].end(), 0);
    for (int leaf = 1; leaf < options.grow.leaves; ++leaf) split_best(leaves);
    for (const Group& group : leaves) {
      const auto [g, h] = totals(group);
      for (const Index i : group) scores[i * outputs + output] -= options.grow.rate * g / h;
    }
  }

  const Problem& problem;
  ClassifierOptions options;
  Index count = problem.features.rows();
  std::vector<double> scores{problem.start.begin(), problem.start.end()};
  std::vector<double> gradient = std::vector<double>(count), curvature = gradient;
};

std::string bytes_of(const Classifier& classifier) {
  model::Writer writer;
  classifier.write(writer);
  return writer.seal("classifier");
}

}  // namespace

TEST_CASE("boosted classification equals brute force, with weights and starting scores") {
  for (const int classes : {2, 4}) {
    const Problem problem(701, classes);
    const ClassifierOptions options{.rounds = 4, .grow = {.leaves = 7, .min_samples = 15, .rate = 0.4}};
    Reference reference{problem, options};
    for (int round = 0; round < options.rounds; ++round) {
      const std::vector<double> before = reference.scores;
      for (int k = 0; k < problem.outputs; ++k) reference.add_tree(before, k);
    }
    const Classifier classifier = Classifier::train(problem.data(), options);
    const Array<float> scores = classifier.scores(problem.features);
    REQUIRE(scores.shape() == Shape{701, problem.outputs});
    for (Index i = 0; i < scores.size(); ++i) {
      REQUIRE(std::abs(problem.start[i] + scores[i] - reference.scores[i]) < 1e-5);
      REQUIRE(scores[i] == classifier.score(problem.features.row(i / problem.outputs), i % problem.outputs));
    }
  }
}

TEST_CASE("without splits, the score tends to the weighted log-odds") {
  const Problem problem(500, 2);
  std::array<double, 2> weight{};
  for (Index i = 0; i < 500; ++i) weight[problem.labels[i]] += problem.weights[i];
  const auto classifier = Classifier::train({problem.features, problem.labels, problem.weights},
                                            {.rounds = 10, .grow = {.leaves = 1}});
  CHECK(classifier.score(problem.features.data()) == doctest::Approx(std::log(weight[1] / weight[0])));
}

TEST_CASE("subsampled trees find the pattern, whatever the threads, and survive a model file") {
  const Problem problem(3000, 2);
  ClassifierOptions options{
      .rounds = 60, .grow = {.leaves = 8, .rate = 0.3, .variables = 3}, .subsample = 0.6, .threads = 1};
  const std::string bytes = bytes_of(Classifier::train(problem.data(), options));
  options.threads = 3;
  CHECK(bytes == bytes_of(Classifier::train(problem.data(), options)));

  model::Reader reader(bytes, "classifier");
  const Classifier loaded = Classifier::read(reader);
  int right = 0;
  for (Index i = 0; i < 3000; ++i) {
    const float* row = problem.features.row(i);
    right += (loaded.score(row) > 0) == (row[0] * row[1] > 0);
  }
  CHECK(right > 2900);
}

TEST_CASE("a common value takes one bin, and the others share the rest") {
  std::vector<float> values(4000, 0);
  std::iota(values.begin() + 3100, values.end(), 1);
  const Binned binned(values.data(), 4000, 10);
  CHECK(std::ranges::count(binned.codes, 0) == 3100);
  for (int bin = 1; bin < 10; ++bin) CHECK(std::ranges::count(binned.codes, bin) == 100);
}

TEST_CASE("a classifier names what is wrong with its data") {
  Problem problem(100, 2);
  const auto train = [&] { return Classifier::train(problem.data()); };
  CHECK_THROWS_WITH(Classifier::train(problem.data(), {.bins = 300}), doctest::Contains("bins must be"));
  std::ranges::fill(problem.labels, 0);
  CHECK_THROWS_WITH(train(), "no sample has the label 1");
  problem.weights[3] = -1;
  CHECK_THROWS_WITH(train(), doctest::Contains("weights must be"));
  problem.labels.pop_back();
  CHECK_THROWS_WITH(train(), "there are 100 samples but 99 labels");
  problem.features[5] = NAN;
  CHECK_THROWS_WITH(train(), "features must be finite");
}
