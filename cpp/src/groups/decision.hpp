#pragma once

#include <vector>

#include "dimtarget/groups/recognize.hpp"
#include "groups/rows.hpp"

namespace dimtarget::groups {

/// Turns a posterior over types into the class of least expected cost.
class Decider {
 public:
  struct Decision {
    Index label;
    double risk;
  };

  Decider(const RecognitionOptions& options, Index types);

  Index classes() const { return classes_; }
  std::span<const Index> type_class() const { return type_class_; }

  /// Also writes the posterior over classes.
  Decision decide(ConstRow type_posterior, Row posterior) const;

  void sum_within_classes(ConstRow of_types, Row of_classes) const;

 private:
  std::vector<Index> type_class_;
  Index classes_ = 0;
  Array<double> cost_;
};

}  // namespace dimtarget::groups
