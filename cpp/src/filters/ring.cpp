#include "filters/bank.hpp"

namespace dimtarget::filters {
namespace {

constexpr int kReach = 3;

double cost(std::span<const int> /*indices*/) {
  constexpr int kBoxes = 2 + 4 + 4;          // the window and its hole, the edge strips, the corners
  constexpr int kCombining = 1 + 2 + 3 + 3;  // for the mean, the slopes, the bend and the twist
  constexpr int kPerPixel = 3;               // centre it, square it and add that up
  return 2 + 4 * kBoxes + kCombining + kPerPixel * kRingPixels;
}

void compute(std::span<const int> /*indices*/, const TileJob& job) {
  for (Index r = 0; r < job.rows; ++r) {
    feature_kernels().ring(job.pixels.at(r, 0), job.channels.at(0, r * job.cols), job.cols);
  }
}

}  // namespace

const BankDefinition& ring_bank() {
  static const BankDefinition bank = [] {
    std::vector<std::string> names;
    for (int y = -kReach; y <= kReach; ++y) {
      for (int x = -kReach; x <= kReach; ++x) {
        if (y * y > 1 || x * x > 1) names.push_back(std::to_string(y) + "," + std::to_string(x));
      }
    }
    return BankDefinition{names, kRingPixels, kReach, cost, compute};
  }();
  return bank;
}

}  // namespace dimtarget::filters
