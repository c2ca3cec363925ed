#pragma once

#include "dimtarget/options.hpp"
#include "model/archive.hpp"

namespace dimtarget {

/// Of a predictor or threshold object it passes only whether there is one, and takes that from `stages`.
void archive_options(model::Archive& archive, Options& options, const Options& stages);

}  // namespace dimtarget
