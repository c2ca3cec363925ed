#pragma once

#include "track/paths.hpp"

namespace dimtarget {

/// A PlaneSearch that remembers earlier frames, and so finds paths as well as peaks.
class PathSearch {
 public:
  struct Found {
    Candidates peaks, paths;
  };

  explicit PathSearch(Subject subject) : subject_(subject) {}

  Found run(const Pyramid& image, const SearchPlan& plan, double least_peak, double least_path,
            const Motion& motion, double elapsed, Summary& summary);

  void forget_paths() { finders_.clear(); }

  /// Whether the recent images have been Gaussian noise.
  bool is_gaussian() const { return gaussian_share_ >= 0.7; }

 private:
  Subject subject_;
  PlaneSearch search_;
  std::vector<HeightMap> maps_;
  std::vector<PathFinder> finders_;
  double gaussian_share_ = 1;
};

}  // namespace dimtarget
