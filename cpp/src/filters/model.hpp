#pragma once

#include "dimtarget/learned_filter.hpp"
#include "trees/tree.hpp"

namespace dimtarget::filters {

struct LearnedFilter::Model {
  FeatureSet set;
  trees::Forest forest;

  std::string to_bytes(std::string_view kind) const;
  static Model from_bytes(std::string_view bytes, std::string_view kind);
};

Learned learn_from(const Samples& samples, const LearnOptions& options);

}  // namespace dimtarget::filters
