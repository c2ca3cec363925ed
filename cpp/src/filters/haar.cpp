// Haar coefficients of a sliding window, by Kopenkov's two recursions.

#include <array>
#include <bit>
#include <set>

#include "filters/bank.hpp"
#include "image/plane.hpp"

namespace dimtarget::filters {
namespace {

constexpr int kWindow = 8;
constexpr int kPixel = 3;  // the output pixel's row and column in the window

enum Band { kSum, kAcross, kDown, kDiagonal, kBands };

struct Coefficient {
  int side, top, left;  // of a block in the window
  int band;
};

const std::vector<Coefficient>& coefficients() {
  static const auto ordered = [] {
    std::vector<Coefficient> all{{kWindow, 0, 0, kSum}};
    for (int side = kWindow; side > 1; side /= 2) {
      for (int top = 0; top < kWindow; top += side) {
        for (int left = 0; left < kWindow; left += side) {
          for (const int band : {kAcross, kDown, kDiagonal}) all.push_back({side, top, left, band});
        }
      }
    }
    std::ranges::stable_sort(all, {}, [](const Coefficient& c) {
      const int holding = kPixel / c.side * c.side;
      const double y = c.top + (c.side - 1) / 2.0 - kPixel, x = c.left + (c.side - 1) / 2.0 - kPixel;
      return c.top == holding && c.left == holding ? 0 : y * y + x * x;
    });
    return all;
  }();
  return ordered;
}

/// For the block of one side that starts at each pixel: its sum, and three differences of its halves.
using Level = std::array<Plane<double>, kBands>;

void reshape(Level& level, Index rows, Index cols) {
  for (auto& band : level) band.reshape(rows, cols);
}

/// Slides a window along values that are `step` apart. Each sum and each difference of halves follows from
/// the one before.
void slide(const double* in, double* sums, double* details, Index step, Index count) {
  constexpr int kHalf = kWindow / 2;
  double sum = 0, detail = 0;
  for (int i = 0; i < kWindow; ++i) {
    sum += in[i * step];
    detail += i < kHalf ? in[i * step] : -in[i * step];
  }
  for (Index at = 0;; at += step) {
    sums[at] = sum;
    details[at] = detail;
    if (--count == 0) return;
    sum += in[at + kWindow * step] - in[at];
    detail += 2 * in[at + kHalf * step] - in[at] - in[at + kWindow * step];
  }
}

/// The recursive algorithm, which reaches the lowest frequencies without the others.
void coarsest_level(const Plane<double>& pixels, Level& level) {
  thread_local Plane<double> sums, details;
  sums.reshape(pixels.rows(), pixels.cols());
  details.reshape(pixels.rows(), pixels.cols());
  reshape(level, pixels.rows(), pixels.cols());
  const Index rows = pixels.rows() - kWindow + 1, cols = pixels.cols() - kWindow + 1;
  for (Index r = 0; r < pixels.rows(); ++r) slide(pixels[r], sums[r], details[r], 1, cols);
  const Index stride = pixels.at(0, 0).stride;
  for (Index c = 0; c < cols; ++c) {
    slide(sums[0] + c, level[kSum][0] + c, level[kDown][0] + c, stride, rows);
    slide(details[0] + c, level[kAcross][0] + c, level[kDiagonal][0] + c, stride, rows);
  }
}

/// One step of the algorithm for all bands: four blocks of side `half` make one of twice the side.
void next_level(const Plane<double>& sums, int half, Level& level) {
  const Index rows = sums.rows() - half, cols = sums.cols() - half;
  reshape(level, rows, cols);
  for (int band = 0; band < kBands; ++band) {
    const double across = band & kAcross ? -1 : 1, down = band & kDown ? -1 : 1;
    for (Index r = 0; r < rows; ++r) {
      const double *upper = sums[r], *lower = sums[r + half];
      double* to = level[band][r];
      for (Index c = 0; c < cols; ++c) {
        to[c] = upper[c] + across * upper[c + half] + down * (lower[c] + across * lower[c + half]);
      }
    }
  }
}

void compute(std::span<const int> indices, const TileJob& job) {
  thread_local Plane<double> pixels;
  thread_local std::array<Level, 3> levels;  // of sides 2, 4 and 8
  pixels.reshape(job.rows + kWindow - 1, job.cols + kWindow - 1);
  for (Index r = 0; r < pixels.rows(); ++r)
    std::copy_n(job.pixels[r - kPixel] - kPixel, pixels.cols(), pixels[r]);

  if (std::ranges::all_of(indices, [](int i) { return coefficients()[i].side == kWindow; })) {
    coarsest_level(pixels, levels.back());
  } else {
    for (int l = 0; l < 3; ++l) next_level(l == 0 ? pixels : levels[l - 1][kSum], 1 << l, levels[l]);
  }
  for (Index k = 0; k < std::ssize(indices); ++k) {
    const Coefficient& c = coefficients()[indices[k]];
    const Plane<double>& band = levels[std::countr_zero<unsigned>(c.side) - 1][c.band];
    const double scale = 1.0 / c.side;
    for (Index r = 0; r < job.rows; ++r) {
      const double* from = band[r + c.top] + c.left;
      std::transform(from, from + job.cols, job.channel(k)[r], [=](double sum) { return sum * scale; });
    }
  }
}

/// Counted as boxes, like the centred bank: a detail combines the four quarters of its block.
double cost(std::span<const int> indices) {
  std::set<std::array<int, 3>> blocks;
  int operations = 2;
  for (const int index : indices) {
    const Coefficient& c = coefficients()[index];
    operations += c.band == kSum ? 4 : 3;
    if (c.band != kSum) blocks.insert({c.side, c.top, c.left});
  }
  return operations + 4 * 4 * std::ssize(blocks);
}

std::string name_of(const Coefficient& c) {
  constexpr std::array kLetters{"s", "x", "y", "d"};
  return kLetters[c.band] + std::to_string(c.side) + "@" + std::to_string(c.top) + "," +
         std::to_string(c.left);
}

}  // namespace

const BankDefinition& haar_bank() {
  static const BankDefinition bank = [] {
    std::vector<std::string> names;
    std::ranges::transform(coefficients(), std::back_inserter(names), name_of);
    return BankDefinition{names, 22, kWindow - 1 - kPixel, cost, compute};
  }();
  return bank;
}

}  // namespace dimtarget::filters
