#pragma once

// Checked evidence, cut into groups.

#include <functional>
#include <span>
#include <vector>

#include "dimtarget/groups/evidence.hpp"
#include "groups/rows.hpp"

namespace dimtarget::groups {

/// Holds one group after another of the same size.
struct Group {
  Index size;
  ConstRow prior;
  Array<double> likelihood;       ///< each row over its largest entry
  Array<double> alone;            ///< the posterior of each object by itself
  std::vector<double> log_scale;  ///< what each row of `likelihood` was divided by
  Index id = 0;
  std::span<const Index> members{};

  Index classes() const { return std::ssize(prior); }
};

class Batch {
 public:
  using Worker = std::function<void(const Group&)>;

  /// Keeps a reference to `evidence`.
  Batch(const Evidence& evidence, const Prior& prior, const Grouping& grouping);

  const Evidence& evidence() const { return evidence_; }
  Index objects() const { return std::ssize(members_); }
  Index classes() const { return evidence_.log_likelihood.cols(); }
  Index groups() const { return std::ssize(starts_) - 1; }
  Index size(Index group) const { return starts_[group + 1] - starts_[group]; }
  ConstRow prior(Index size) const;
  ConstRow log_likelihood(const Group& group, Index t) const {
    return row_of(evidence_.log_likelihood, group.members[t]);
  }

  Group only_group() const;

  /// Visits the groups that have members. Each call of `make_worker` serves a run of groups of the size that
  /// it is given, on one thread, so that they share its tables and buffers.
  void for_each(Threads threads, const std::function<Worker(Index)>& make_worker) const;

 private:
  Group buffers(Index size) const;
  void load(Index id, Group& group) const;

  const Evidence& evidence_;
  Prior prior_;
  std::vector<Index> starts_;  // of each group in `members_`
  std::vector<Index> members_;
};

}  // namespace dimtarget::groups
