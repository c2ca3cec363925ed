#include "fields/random.hpp"

#include "fields/distributions.hpp"
#include "fields/lines.hpp"

namespace dimtarget::fields {

void fill_normals(Key key, Index first, Index count, float* to) {
  const auto normals = field_kernels().normals;
  while (count > 0) {
    const Index skipped = first % kNormalsPerBlock;
    Index taken = count / kNormalsPerBlock * kNormalsPerBlock;
    if (skipped == 0 && taken > 0) {
      normals(key, first / kNormalsPerBlock, taken / kNormalsPerBlock, to);
    } else {
      std::array<float, kNormalsPerBlock> block;
      normals(key, first / kNormalsPerBlock, 1, block.data());
      taken = std::min(count, kNormalsPerBlock - skipped);
      std::copy_n(block.begin() + skipped, taken, to);
    }
    first += taken;
    count -= taken;
    to += taken;
  }
}

Array<float> white_noise(const Shape& shape, Key key, Index first, Threads threads) {
  Array<float> noise(shape);
  for_each_span(noise.size(), threads,
                [&](Index begin, Index count) { fill_normals(key, first + begin, count, &noise[begin]); });
  return noise;
}

double Draws::normal() {
  if (used_ % kNormalsPerBlock == 0) fill_normals(key_, used_, kNormalsPerBlock, block_.data());
  return block_[used_++ % kNormalsPerBlock];
}

double Draws::uniform(double low, double high) { return low + (high - low) * normal_tail(normal()); }

}  // namespace dimtarget::fields
