#pragma once

// The class of each object, judged together with the rest of its group.

#include <optional>
#include <vector>

#include "dimtarget/groups/composition.hpp"
#include "dimtarget/groups/counts.hpp"
#include "dimtarget/groups/evidence.hpp"

namespace dimtarget::groups {

enum class Rule {
  bayes,          ///< exact; with a concentration and over kMaxStates states, `leave_one_out`
  leave_one_out,  ///< each object takes its prior from the beliefs about the others
  plug_in,        ///< an estimate of the shares serves as the prior
  soft_removal,   ///< most doubtful first, each with the mean posterior of those left as its prior
  hard_removal,   ///< most doubtful first, each taking 1 off the expected count of its class
};

/// The columns of the evidence are types, and each is a class unless `type_class` joins some. The prior and
/// the formations refer to types. A setting that the rule would ignore is an error.
struct RecognitionOptions {
  Prior prior{};
  /// Each group draws its shares from Dirichlet(concentration * prior), so the classes of two members have
  /// correlation 1 / (concentration + 1). Without it or `formations`, each object is judged alone.
  std::optional<double> concentration{};
  /// The only compositions that occur. Weights count among the rows of one size.
  std::optional<CountTable> formations{};
  Rule rule = Rule::bayes;
  std::optional<Estimator> estimator{};  ///< for Rule::plug_in
  std::vector<Index> type_class{};
  /// (true type, answered class). By default each error costs 1.
  std::optional<Array<double>> cost{};
  Threads threads{};
};

struct Recognition {
  Array<Index> labels;           ///< (objects): the class of least expected cost
  Array<double> risk;            ///< (objects): that cost; by default the probability of error
  Array<double> posterior;       ///< (objects, classes)
  Array<double> type_posterior;  ///< (objects, types)
  Array<Index> counts;           ///< (groups, classes): how often each label was given
  Array<double> composition;     ///< (groups, classes): the mean posterior; the prior in an empty group
  Array<bool> exact;             ///< (groups): whether the posteriors and the evidence are exact
  /// (groups): the log-probability of the group's data, under `bayes` and `leave_one_out`.
  std::optional<Array<double>> log_evidence;
};

Recognition recognize(const Evidence& evidence, const RecognitionOptions& options = {},
                      const Grouping& grouping = {});

/// The exact posterior over the class counts of one group, most probable first.
CountTable possible_counts(const Evidence& evidence, const RecognitionOptions& options = {});

/// The concentration, among 2^-2, 2^-1 ... 2^10, under which past groups are most probable. Needs no labels.
double fit_concentration(const Evidence& evidence, const Grouping& grouping, const Prior& prior = {},
                         Threads threads = {});

}  // namespace dimtarget::groups
