#pragma once

#include <vector>

namespace dimtarget {

/// Straight lines, through rising points, from some measure of a peak to the score that false peaks bear out.
struct RateCurve {
  struct FalsePeak {
    double value;
    double count = 1;  ///< of the peaks that it stands for
  };

  /// Has a point each time that the count of higher peaks grows by `factor`, but none above `highest`. Fewer
  /// than 2 points, if the peaks are too few.
  static RateCurve fit(std::vector<FalsePeak> peaks, double pixels, double factor, double highest);

  bool rises() const;
  double score_at(double value) const;
  double value_for(double score) const;

  std::vector<double> values, scores;
};

}  // namespace dimtarget
