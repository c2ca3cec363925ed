#pragma once

// Each check names the option, its value and the broken rule. NaN breaks every rule.

#include <cmath>

#include "dimtarget/fields.hpp"
#include "image/require.hpp"

namespace dimtarget::fields {

/// Larger options would overflow single precision.
inline constexpr double kMaxMagnitude = 1e30;

inline void require_within(double value, double low, double high, const char* name) {
  require(value >= low && value <= high, name, " must be from ", low, " to ", high, ", not ", value);
}

inline void require_finite(double value, const char* name) {
  require_within(value, -kMaxMagnitude, kMaxMagnitude, name);
}

inline void require_non_negative(double value, const char* name) {
  require_within(value, 0, kMaxMagnitude, name);
}

inline void require_positive(double value, const char* name) {
  require(value > 0 && std::isfinite(value), name, " must be positive and finite, not ", value);
}

inline void require_correlation(double value, const char* name) {
  require(std::abs(value) < 1, name, " must be above -1 and below 1, not ", value);
}

inline void require_chance(double value, const char* name) {
  require(value > 0 && value < 1, name, " must be above 0 and below 1, not ", value);
}

template <class Values>
void require_all_finite(const Values& values, const char* name) {
  int bad = 0;
  for (const auto value : values) bad |= value - value != 0;
  require(!bad, name, " must be finite, without NaN or infinity");
}

template <class T>
void require_plane(const Array<T>& image, const char* name) {
  require(image.shape().size() == 2 && !image.empty(), name, " must be 2-D and not empty");
}

template <class T>
void require_image(const Array<T>& image, const char* name) {
  require_plane(image, name);
  require_all_finite(image, name);
}

inline void require_shape(const Shape& shape) {
  require(!shape.empty() && shape.size() <= kMaxAxes, "shape must have from 1 to ", kMaxAxes, " axes");
  for (const Index length : shape) require(length >= 1, "shape must hold lengths from 1, not ", length);
  detail::element_count(shape);
}

inline PerAxis per_axis(const PerAxis& values, std::size_t axes, const char* name) {
  require(values.size() == 1 || values.size() == axes, name, " needs one value, or one for each of ", axes,
          " axes, but has ", values.size());
  return values.size() == 1 ? PerAxis(axes, values[0]) : values;
}

inline PerAxis correlations(const PerAxis& values, std::size_t axes, const char* name) {
  for (const double value : values) require_correlation(value, name);
  return per_axis(values, axes, name);
}

inline void check(const Additive& model) {
  require_correlation(model.rho, "rho");
  require_correlation(model.hidden_rho, "hidden_rho");
  require_within(model.spread, 1e-6, 100, "spread");
  require_positive(model.innovation_variance, "innovation_variance");
}

}  // namespace dimtarget::fields
