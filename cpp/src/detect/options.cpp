#include "dimtarget/options.hpp"

#include <cmath>

#include "detect/calibration.hpp"
#include "image/parallel.hpp"
#include "image/require.hpp"

namespace dimtarget {

void Options::check() const {
  require(pfa > 0 && pfa < 1, "pfa must be above 0 and below 1, not ", pfa);
  thread_count(threads);
  require(sizes.size() <= 16, "at most 16 sizes can be given, not ", sizes.size());
  for (const double size : sizes) {
    require(size > 0 && size <= kLargestSize, "size must be above 0 and at most ", kLargestSize,
            " pixels, not ", size);
  }
  if (const auto* calibration = std::get_if<Calibration>(&threshold)) check_calibration(*calibration, *this);
  if (!pattern.shape().empty()) {
    require(sizes.empty(), "give size or template, not both");
    require(predictor != Prediction::smooth, "the smooth predictor takes a size, not a template");
    require(std::max(pattern.rows(), pattern.cols()) <= kLargestPattern, "the template can be at most ",
            kLargestPattern, " pixels on a side, not ", pattern.rows(), " x ", pattern.cols());
    require(std::ranges::all_of(pattern, [](float x) { return std::isfinite(x); }),
            "the template must be finite");
    require(std::ranges::any_of(pattern, [](float x) { return x != 0; }),
            "the template must not be empty or all zero");
  }
}

}  // namespace dimtarget
