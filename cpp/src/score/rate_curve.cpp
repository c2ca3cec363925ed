#include "score/rate_curve.hpp"

#include <functional>

#include "image/curves.hpp"

namespace dimtarget {

RateCurve RateCurve::fit(std::vector<FalsePeak> peaks, double pixels, double factor, double highest) {
  constexpr double kFewestPeaks = 4;  // that one point may rest on
  std::ranges::sort(peaks, std::greater{}, &FalsePeak::value);
  RateCurve curve;
  double count = 0, next = kFewestPeaks;
  for (const FalsePeak& peak : peaks) {
    count += peak.count;
    if (count < next || peak.value > (curve.values.empty() ? highest : curve.values.back() - 1e-3)) continue;
    curve.values.push_back(peak.value);
    curve.scores.push_back(std::log10(pixels / count));
    next = factor * count;
  }
  std::ranges::reverse(curve.values);
  std::ranges::reverse(curve.scores);
  return curve;
}

bool RateCurve::rises() const {
  const auto is_rising = [](const std::vector<double>& points) {
    return points.front() > -1e6 && points.back() < 1e6 &&
           std::ranges::adjacent_find(
               points, [](double a, double b) { return !(b - a > 1e-9); }) == points.end();
  };
  return values.size() >= 2 && values.size() == scores.size() && is_rising(values) && is_rising(scores);
}

double RateCurve::score_at(double value) const { return interpolate(values, scores, value); }

double RateCurve::value_for(double score) const { return interpolate(scores, values, score); }

}  // namespace dimtarget
