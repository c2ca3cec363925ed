#include "dimtarget/groups/recognize.hpp"

#include "groups/checks.hpp"
#include "groups/estimation.hpp"
#include "groups/exact.hpp"
#include "groups/rules.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

bool is_bayesian(Rule rule) { return rule == Rule::bayes || rule == Rule::leave_one_out; }

void check_options(const RecognitionOptions& options, const Evidence& evidence) {
  check_matrix(evidence.log_likelihood, "log_likelihood");
  check_concentration(options.concentration);
  require(!options.concentration || is_bayesian(options.rule),
          "concentration applies only to the rules bayes and leave_one_out");
  require(options.estimator.has_value() == (options.rule == Rule::plug_in),
          "the rule plug_in needs an estimator, and no other rule takes one");
  if (!options.formations) return;
  require(options.rule == Rule::bayes, "formations apply only to the rule bayes");
  require(!options.concentration && options.prior.shares.empty() && options.prior.by_size.empty(),
          "formations replace the prior and the concentration; give one or the other");
  check(*options.formations, evidence.log_likelihood.cols(), "formations");
}

ExactBayes exact_bayes(const Batch& batch, Index size, const RecognitionOptions& options) {
  if (options.formations) return {batch, size, *options.formations};
  return {batch, size, options.concentration.value_or(kInfinity)};
}

/// A rule, set up for groups of one size. It returns the log evidence, if it has one.
struct Judge {
  std::function<double(const Group&, Array<double>&)> posterior;
  bool exact = false;
};

Judge bayesian_judge(const Batch& batch, Index size, const RecognitionOptions& options) {
  const double concentration = options.concentration.value_or(kInfinity);
  if (!options.formations && concentration == kInfinity) return {judge_alone, true};
  if (options.rule == Rule::bayes && (options.formations || Lattice::fits(size, batch.classes())))
    return {std::bind_front(&ExactBayes::solve, exact_bayes(batch, size, options)), true};
  return {[=](const Group& group, Array<double>& out) { return leave_one_out(group, concentration, out); }};
}

Judge plug_in_judge(const Batch& batch, Index size, const Estimation& estimation) {
  return {[&batch, estimate = estimation.worker(size), rows = Array<double>({3, batch.classes()})](
              const Group& group, Array<double>& out) mutable {
    estimate(group, {row_of(rows, 0), row_of(rows, 1), row_of(rows, 2)});
    plug_in(batch, group, row_of(rows, 0), out);
    return 0.0;
  }};
}

Judge removal_judge(const Batch& batch, Rule rule, const Decider& decider) {
  return {[&, rule](const Group& group, Array<double>& out) {
    rule == Rule::soft_removal ? remove_softly(group, out) : remove_hard(batch, group, decider, out);
    return 0.0;
  }};
}

/// Complete for the empty groups.
Recognition blank_result(const Batch& batch, const Decider& decider, Rule rule) {
  const Shape objects{batch.objects()};
  const Shape groups{batch.groups()};
  const Shape table{batch.groups(), decider.classes()};
  Recognition result{.labels = Array<Index>(objects),
                     .risk = Array<double>(objects),
                     .posterior = Array<double>({batch.objects(), decider.classes()}),
                     .type_posterior = Array<double>({batch.objects(), batch.classes()}),
                     .counts = Array<Index>(table, 0),
                     .composition = Array<double>(table, 0),
                     .exact = Array<bool>(groups, true),
                     .log_evidence = {}};
  if (is_bayesian(rule)) result.log_evidence = Array<double>(groups, 0);
  for (Index id = 0; id < batch.groups(); ++id)
    if (batch.size(id) == 0) decider.sum_within_classes(batch.prior(0), row_of(result.composition, id));
  return result;
}

void record_decisions(const Group& group, const Array<double>& posterior, const Decider& decider,
                      Recognition& result) {
  const Row composition = row_of(result.composition, group.id);
  for (Index t = 0; t < group.size; ++t) {
    const Index object = group.members[t];
    std::ranges::copy(row_of(posterior, t), result.type_posterior.row(object));
    const auto [label, risk] = decider.decide(row_of(posterior, t), row_of(result.posterior, object));
    result.labels[object] = label;
    result.risk[object] = risk;
    ++result.counts(group.id, label);
    add(row_of(result.posterior, object), composition);
  }
  normalize(composition);
}

}  // namespace

Recognition recognize(const Evidence& evidence, const RecognitionOptions& options, const Grouping& grouping) {
  check_options(options, evidence);
  const Batch batch(evidence, options.prior, grouping);
  const Decider decider(options, batch.classes());
  std::optional<Estimation> estimation;
  if (options.estimator) estimation.emplace(batch, *options.estimator);
  const auto judge_for = [&](Index size) {
    if (is_bayesian(options.rule)) return bayesian_judge(batch, size, options);
    return estimation ? plug_in_judge(batch, size, *estimation) : removal_judge(batch, options.rule, decider);
  };

  Recognition result = blank_result(batch, decider, options.rule);
  batch.for_each(options.threads, [&](Index size) {
    return [&, judge = judge_for(size),
            posterior = Array<double>({size, batch.classes()})](const Group& group) mutable {
      const double log_evidence = judge.posterior(group, posterior);
      if (result.log_evidence) (*result.log_evidence)[group.id] = log_evidence + sum(group.log_scale);
      result.exact[group.id] = judge.exact;
      record_decisions(group, posterior, decider, result);
    };
  });
  return result;
}

CountTable possible_counts(const Evidence& evidence, const RecognitionOptions& options) {
  require(options.rule == Rule::bayes, "only the rule bayes gives a posterior over counts");
  check_options(options, evidence);
  const Batch batch(evidence, options.prior, {});
  const Decider decider(options, batch.classes());
  if (batch.objects() == 0) return {Array<Index>({1, decider.classes()}, 0), Array<double>({1}, 1)};
  return exact_bayes(batch, batch.objects(), options)
      .distribution(batch.only_group(), decider.type_class(), decider.classes());
}

double fit_concentration(const Evidence& evidence, const Grouping& grouping, const Prior& prior,
                         Threads threads) {
  const Batch batch(evidence, prior, grouping);
  Index largest = 0;
  for (Index id = 0; id < batch.groups(); ++id) largest = std::max(largest, batch.size(id));
  require(largest >= 2, "fitting a concentration needs a group of at least two objects");

  std::vector<double> log_evidence(batch.groups());
  std::pair best{-kInfinity, kInfinity};  // a tie goes to the concentration that adapts less
  for (int power = -2; power <= 10; ++power) {
    const double concentration = std::ldexp(1.0, power);
    batch.for_each(threads, [&](Index size) {
      return [&, judge = bayesian_judge(batch, size, {.concentration = concentration}),
              posterior = Array<double>({size, batch.classes()})](const Group& group) mutable {
        log_evidence[group.id] = judge.posterior(group, posterior);
      };
    });
    best = std::max(best, {sum(log_evidence), concentration});
  }
  return best.second;
}

}  // namespace dimtarget::groups
