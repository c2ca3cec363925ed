#include "groups/decision.hpp"

#include "image/require.hpp"

namespace dimtarget::groups {

Decider::Decider(const RecognitionOptions& options, Index types) : type_class_(options.type_class) {
  if (type_class_.empty()) {
    type_class_.resize(types);
    std::iota(type_class_.begin(), type_class_.end(), 0);
  }
  require(std::ssize(type_class_) == types, "type_class has ", type_class_.size(), " entries for ", types,
          " types");
  for (const Index label : type_class_) {
    require(label >= 0 && label < types, "type_class must be from 0 to ", types - 1, ", not ", label);
    classes_ = std::max(classes_, label + 1);
  }
  if (!options.cost) return;
  cost_ = *options.cost;
  require(cost_.shape() == Shape{types, classes_}, "cost must be ", types, " x ", classes_,
          ": a row for each column of the evidence, and a column for each answer");
  for (const double cost : cost_) require(std::isfinite(cost), "cost must be finite, not ", cost);
}

void Decider::sum_within_classes(ConstRow of_types, Row of_classes) const {
  std::ranges::fill(of_classes, 0);
  for (Index v = 0; v < std::ssize(of_types); ++v) of_classes[type_class_[v]] += of_types[v];
}

Decider::Decision Decider::decide(ConstRow type_posterior, Row posterior) const {
  sum_within_classes(type_posterior, posterior);
  if (cost_.empty()) {
    const Index label = argmax(posterior);
    return {label, sum(posterior.first(label)) + sum(posterior.subspan(label + 1))};
  }
  Decision best{0, kInfinity};
  for (Index label = 0; label < classes_; ++label) {
    double risk = 0;
    for (Index v = 0; v < std::ssize(type_posterior); ++v) risk += type_posterior[v] * cost_(v, label);
    if (risk < best.risk) best = {label, risk};
  }
  return best;
}

}  // namespace dimtarget::groups
