#include "detect/layers.hpp"

#include <cmath>

#include "image/kernels.hpp"
#include "image/precision.hpp"
#include "image/read.hpp"
#include "image/survey.hpp"

namespace dimtarget {

namespace {

bool is_dead(const ImageView& band) {
  for (Index r = 0; r < band.rows; ++r) {
    for (Index c = 0; c < band.cols; ++c) {
      if (std::isfinite(pixel_at(band, r, c))) return false;
    }
  }
  return true;
}

}  // namespace

LayerReader::LayerReader(const Frame& frame)
    : frame_(frame), axis_(frame.bands.length > 1 ? frame.bands : frame.planes) {
  dead_.resize(layers());
  for (Index band = 0; frame.bands.length > 1 && band < layers(); ++band)
    dead_[band] = is_dead(frame.pixels.shifted(band * axis_.stride));
  if (std::ranges::count(dead_, false) == 0) dead_.flip();
  // The middle layer speaks for all, unless it is blank.
  for (Index i = 0; i < layers(); ++i) {
    const Index layer = (layers() / 2 + i) % layers();
    const Survey typical = survey(
        frame.pixels.shifted(layer * axis_.stride),
        frame.mask ? std::optional(frame.mask->shifted(layer * frame.mask_plane_stride)) : std::nullopt);
    offset_ = typical.offset;
    unit_ = std::max(unit_,
                     std::exp2(std::ilogb(std::abs(offset_) + 1) - 20));  // so that other layers fit a float
    if (typical.constant) continue;
    unit_ = std::exp2(std::ilogb(typical.unit));
    break;
  }
}

void LayerReader::read(const Rect& area, Sink to) const {
  const ImageKernels& kernels = image_kernels();
  const auto part = [&](const ImageView& view, Index bytes) {
    return view.shifted(bytes).crop(area.row, area.col, area.rows, area.cols);
  };
  std::vector<float> masked(frame_.mask ? area.area() : 0);
  Image precision;
  for (Index layer = 0; layer < layers(); ++layer) {
    float* values = to[layer];
    kernels.convert(part(frame_.pixels, layer * axis_.stride), offset_, 1 / unit_, {values, area.cols});
    kernels.clamp({values, 0}, 1, area.area(), kValueLimit);
    if (dead_[layer]) std::fill_n(values, area.area(), 0.0f);
    if (frame_.mask && (layer == 0 || frame_.mask_plane_stride != 0)) {
      kernels.convert(part(*frame_.mask, layer * frame_.mask_plane_stride), 0, 1, {masked.data(), area.cols});
    }
    for (std::size_t i = 0; i < masked.size(); ++i) values[i] = masked[i] != 0 ? NAN : values[i];
    if (frame_.variance && (layer == 0 || frame_.variance_plane_stride != 0))
      precision = precision_of(part(*frame_.variance, layer * frame_.variance_plane_stride), 1);
    for (Index i = 0; i < precision.size(); ++i) values[i] += 0 * precision[i];
  }
}

Index count_valid(const Frame& frame) {
  const Rect area{0, 0, frame.pixels.rows, frame.pixels.cols};
  if (!frame.mask && !frame.variance && frame.pixels.type < PixelType::f32)
    return frame.planes.length * area.area();
  const LayerReader reader(frame);
  const Tiling tiles(area.rows, area.cols, 8, std::max<Index>(4096 / reader.layers(), 16));
  const auto is_number = [](float value) { return !std::isnan(value); };
  Index count = 0;
  for (Index i = 0; i < tiles.size(); ++i) {
    Image layers({reader.layers(), tiles[i].area()});
    reader.read(tiles[i], rows_of(layers));
    for (Index band = 1; band < frame.bands.length; ++band)  // a pixel needs all its bands
      std::transform(layers.row(0), layers.row(1), layers.row(band), layers.row(0), std::plus{});
    count += std::count_if(layers.begin(), layers.row(frame.planes.length), is_number);
  }
  return count;
}

}  // namespace dimtarget
