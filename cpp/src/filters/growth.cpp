#include "filters/growth.hpp"

#include <functional>
#include <numeric>

namespace dimtarget::filters {
namespace {

constexpr int kTrialLeaves = 32;
constexpr int kMaxSplits = 16;      // ties would never separate
constexpr double kTolerance = 1.5;  // an error counts beyond this many RMS errors of the current model

std::vector<int> with(std::vector<int> chosen, int candidate) {
  chosen.push_back(candidate);
  return chosen;
}

Design trial_design(const Trainer& trainer, std::vector<int> chosen) {
  Design design = trainer.design(std::move(chosen), 1);
  design.options.grow.leaves = std::min(design.options.grow.leaves, kTrialLeaves);
  design.options.grow.rate = 1;
  return design;
}

/// A tree's errors on one random half of the samples, when it is fitted to the other half.
struct Control {
  Control(const Trainer& trainer, const std::vector<int>& chosen, int split) {
    const Samples& samples = trainer.samples();
    const Design design = trial_design(trainer, chosen);
    const auto trains = [&](trees::Row i) { return trees::draw(split, i) < 0.5; };
    const trees::Forest forest = trainer.fit(design, trees::rows_where(samples.size(), trains));
    cost = trainer.cost(design, forest);
    std::vector<float> all(samples.target().begin(), samples.target().end());
    trainer.subtract(forest.front(), design, all);
    for (const trees::Row i : trees::rows_where(samples.size(), std::not_fn(trains)))
      errors.push_back(all[i]);
  }

  double mean_square() const {
    return std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) / std::ssize(errors);
  }

  Index count_beyond(double tolerance) const {
    return std::ranges::count_if(errors, [=](double error) { return std::abs(error) > tolerance; });
  }

  std::vector<double> errors;
  double cost;
};

Trial compare_intervals(const Trainer& trainer, const std::vector<int>& chosen, int candidate) {
  Trial trial;
  double tolerance = 0, before = 0, after = 0;
  for (int splits = 1; splits <= kMaxSplits; ++splits) {
    const auto update = [=](double& mean, double value) { mean += (value - mean) / splits; };
    const Control larger(trainer, with(chosen, candidate), splits);
    update(trial.error, larger.mean_square());
    update(trial.cost, larger.cost);
    trial.kept = chosen.empty();
    if (trial.kept) break;
    const Control current(trainer, chosen, splits);
    if (splits == 1) tolerance = kTolerance * std::sqrt(current.mean_square());
    update(before, current.count_beyond(tolerance));
    update(after, larger.count_beyond(tolerance));
    trial.evidence = splits_to_separate(before, after);
    if (splits > trial.evidence) {
      trial.kept = after < before;
      break;
    }
  }
  return trial;
}

/// Calls attempt(chosen, candidate) for each candidate. With `stop`, the first to fail is the last.
template <class Attempt>
Growth grow(const Trainer& trainer, bool stop, const Attempt& attempt) {
  Growth growth;
  for (int candidate = 0; candidate < trainer.candidates(); ++candidate) {
    if (!trainer.affords(with(growth.chosen, candidate))) continue;
    Trial& trial = growth.trials.emplace_back(attempt(growth.chosen, candidate));
    trial.step = trainer.samples().set.indices[candidate];
    if (trial.kept) growth.chosen.push_back(candidate);
    if (stop && !trial.kept) break;
  }
  return growth;
}

}  // namespace

double paired_t(std::span<const double> differences) {
  const double count = std::ssize(differences);
  require(count >= 2, "a paired t test needs at least 2 differences");
  const double mean = std::reduce(differences.begin(), differences.end()) / count;
  double squares = 0;
  for (const double difference : differences) squares += (difference - mean) * (difference - mean);
  return mean == 0 ? 0 : mean / std::sqrt(squares / (count - 1) / count);
}

double splits_to_separate(double errors, double other_errors) {
  return std::pow(1.96 / (std::sqrt(errors) - std::sqrt(other_errors)), 2);
}

Growth take_affordable(const Trainer& trainer) {
  return {grow(trainer, false, [](const auto&, int) { return Trial{.kept = true}; }).chosen, {}};
}

Growth grow_by_blocks(const Trainer& trainer, const BlockValidation& validation) {
  HeldOut current = validation.constant();
  Growth growth = grow(trainer, false, [&](const std::vector<int>& chosen, int candidate) {
    const HeldOut larger = validation.stages(trial_design(trainer, with(chosen, candidate))).front();
    const Trial trial = validation.compare(current, larger);
    if (trial.kept) current = larger;
    return trial;
  });
  if (growth.chosen.empty()) {  // nothing beats a constant, but a filter needs a feature
    growth.chosen = {take_affordable(trainer).chosen.front()};
    growth.trials.front().kept = true;
  }
  return growth;
}

Growth grow_by_intervals(const Trainer& trainer) {
  return grow(trainer, true, [&](const std::vector<int>& chosen, int candidate) {
    return compare_intervals(trainer, chosen, candidate);
  });
}

}  // namespace dimtarget::filters
