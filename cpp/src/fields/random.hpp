#pragma once

#include <array>

#include "dimtarget/array.hpp"
#include "fields/kernels.hpp"

namespace dimtarget::fields {

/// The standard normal numbers of `key` from number `first` on. None lies beyond 6.7.
void fill_normals(Key key, Index first, Index count, float* to);
Array<float> white_noise(const Shape& shape, Key key, Index first, Threads threads);

/// The numbers of one key, one at a time.
class Draws {
 public:
  explicit Draws(Key key) : key_(key) {}
  double normal();
  double uniform(double low = 0, double high = 1);

 private:
  Key key_;
  Index used_ = 0;
  std::array<float, kNormalsPerBlock> block_{};
};

}  // namespace dimtarget::fields
