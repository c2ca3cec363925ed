#include "dimtarget/options.hpp"

#include <cmath>

#include "detect/calibration.hpp"
#include "image/parallel.hpp"
#include "image/require.hpp"

namespace dimtarget {

void Options::check() const {
  require(pfa > 0 && pfa < 1, "pfa must be above 0 and below 1, not ", pfa);
  require(!false_per_frame || (*false_per_frame > 0 && std::isfinite(*false_per_frame)),
          "false_per_frame must be above 0 and finite, not ", false_per_frame.value_or(0));
  require(!alarms_per_hour || (*alarms_per_hour > 0 && std::isfinite(*alarms_per_hour)),
          "alarms_per_hour must be above 0 and finite, not ", alarms_per_hour.value_or(0));
  thread_count(threads);
  require(sizes.size() <= 16, "at most 16 sizes can be given, not ", sizes.size());
  for (const double size : sizes) {
    require(size > 0 && size <= kLargestSize, "size must be above 0 and at most ", kLargestSize,
            " pixels, not ", size);
  }
  const auto finite = [](double x) { return std::isfinite(x); };
  const auto nonzero = [](double x) { return x != 0; };
  require(
      std::ranges::all_of(spectrum, finite) && (spectrum.empty() || std::ranges::any_of(spectrum, nonzero)),
      "the spectrum must be finite and not all zero");
  const auto* own_predictor = std::get_if<std::shared_ptr<Predictor>>(&predictor);
  const auto* own_threshold = std::get_if<std::shared_ptr<Threshold>>(&threshold);
  require((!own_predictor || *own_predictor) && (!own_threshold || *own_threshold),
          "a predictor or threshold object must not be null");
  require(own_predictor || !adapt_weights, "adapt_weights needs a predictor object");
  require(!own_threshold || !is_smooth(), "the smooth predictor does not take a threshold object");
  require(!verifier || (sizes.empty() && pattern.shape().empty() && !is_smooth()),
          "a verifier judges the default sizes, so it cannot go with size, template or the smooth predictor");
  if (const auto* calibration = std::get_if<Calibration>(&threshold)) check_calibration(*calibration, *this);
  if (!pattern.shape().empty()) {
    require(sizes.empty(), "give size or template, not both");
    require(!is_smooth(), "the smooth predictor takes a size, not a template");
    require(std::max(pattern.rows(), pattern.cols()) <= kLargestPattern, "the template can be at most ",
            kLargestPattern, " pixels on a side, not ", pattern.rows(), " x ", pattern.cols());
    require(std::ranges::all_of(pattern, finite), "the template must be finite");
    require(std::ranges::any_of(pattern, nonzero), "the template must not be empty or all zero");
  }
}

bool Options::is_smooth() const {
  const auto* named = std::get_if<Prediction>(&predictor);
  return named && *named == Prediction::smooth;
}

}  // namespace dimtarget
