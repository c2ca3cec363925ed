#pragma once

#include "detect/plane_search.hpp"

namespace dimtarget {

/// Whether the frame has nothing to search, with the reason in `summary`. Counts its valid pixels there too.
bool is_blank(const Pyramid& frame, Summary& summary);

/// The search of one image by itself. It keeps its buffers for the next.
class StillSearch {
 public:
  /// The rows that score `least_score` or more.
  Result run(const ImageView& pixels, const std::optional<ImageView>& mask, const SearchPlan& plan,
             double least_score);

 private:
  Pyramid pyramid_;
  PlaneSearch search_;
};

}  // namespace dimtarget
