#pragma once

#include <functional>
#include <map>

#include "dimtarget/groups/composition.hpp"
#include "groups/batch.hpp"
#include "groups/linear.hpp"

namespace dimtarget::groups {

/// A checked Estimator, calibrated for one batch. Keeps references to both.
class Estimation {
 public:
  using Worker = std::function<void(const Group&, const Estimate&)>;

  Estimation(const Batch& batch, const Estimator& estimator);

  bool gives_variance() const;
  Worker worker(Index size) const;

 private:
  Adjustment calibrate(ConstRow prior) const;
  Adjustment calibrate_on_held_out(const HeldOut& held_out, ConstRow prior) const;
  void mean_statistic(const Group& group, Row mean) const;
  void repeat(const Group& group, const Estimate& out) const;
  Worker adjusted_worker(Index size) const;
  Worker sum_worker(Index size) const;

  const Batch& batch_;
  const Estimator& estimator_;
  std::map<const double*, Adjustment> adjustments_;  // for each of the batch's priors
};

}  // namespace dimtarget::groups
