#pragma once

#include "dimtarget/fields.hpp"

namespace dimtarget::fields {

/// The field from another of the seed's independent sequences than the first.
Array<float> generate(const Shape& shape, const Autoregressive& model, std::uint32_t channel,
                      Threads threads);

}  // namespace dimtarget::fields
