#pragma once

#include <functional>

#include "dimtarget/fields_identify.hpp"

namespace dimtarget::fields {

/// A field's columns follow the 1-D model exactly, but the pass down them mixes rows of unlike correlations,
/// so a row shows too small a spread. This finds, by simulation, the field whose rows `fit_rows` fits as it
/// did the image's (indirect inference), and gives `rows` that field's parameters. If it finds none, the
/// report says so.
Fit without_row_bias(Fit rows, const Parameters& columns, const std::function<Fit(const Image&)>& fit_rows);

}  // namespace dimtarget::fields
