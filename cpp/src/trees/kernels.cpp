#include "trees/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

using namespace trees;

// A typedef, since Clang drops the alignment from a `using`.
typedef double Doubles __attribute__((vector_size(4 * kLanes), aligned(8), may_alias));
constexpr int kDoubleLanes = kLanes / 2;
constexpr int kAnyLeaves = 0;

/// table[leaf] in each lane. A short table fits in registers, where a shuffle is far quicker than a gather.
template <int kMostLeaves>
[[gnu::always_inline]] inline Floats look_up(const float* table, Ints leaf) {
#if defined(__AVX512F__)
  if (kMostLeaves != kAnyLeaves) return _mm512_permutex2var_ps(load(table), __m512i(leaf), load(table + 16));
#elif defined(__AVX2__)
  const auto eight = [&](int first) -> Floats {
    return _mm256_permutevar8x32_ps(load(table + first), __m256i(leaf));
  };
  if (kMostLeaves == 8) return eight(0);
  if (kMostLeaves == 32) {
    const Ints odd = (leaf << 28) < 0;
    return leaf > 15 ? (odd ? eight(24) : eight(16)) : (odd ? eight(8) : eight(0));
  }
#endif
  Floats values{};
  for (int i = 0; i < kLanes; ++i) values[i] = table[leaf[i]];
  return values;
}

// Every lane replays every split. That takes more comparisons than a descent, but no gather or branch.
template <int kMostLeaves>
void add_small_tree(const TreeView& tree, const float* const* variables, const float* const* regressors,
                    Index first, Index end, float* sums) {
  constexpr int kVectors = kSampleBlock / kMaxLanes;
  for (Index at = first; at < end; at += kVectors * kLanes) {
    Ints leaf[kVectors] = {};
    for (int s = 0; s + 1 < tree.leaves; ++s) {
      const Split split = tree.splits[s];
      const float* x = variables[split.variable] + at;
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const Ints moved = load(x + v * kLanes) > split.threshold ? Ints{} + (s + 1) : leaf[v];
        leaf[v] = leaf[v] == split.leaf ? moved : leaf[v];
      }
    }
    Floats value[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) value[v] = look_up<kMostLeaves>(tree.coefficients[0], leaf[v]);
    for (int k = 0; k < tree.regressors; ++k) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        value[v] +=
            look_up<kMostLeaves>(tree.coefficients[k + 1], leaf[v]) * load(regressors[k] + at + v * kLanes);
      }
    }
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) store(sums + at + v * kLanes, load(sums + at + v * kLanes) + value[v]);
  }
}

void add_tree(const TreeView& tree, const float* const* variables, const float* const* regressors,
              Index first, Index end, float* sums) {
  const auto add = tree.leaves <= 8    ? add_small_tree<8>
                   : tree.leaves <= 32 ? add_small_tree<32>
                                       : add_small_tree<kAnyLeaves>;
  add(tree, variables, regressors, first, end, sums);
}

Doubles& vector_at(double* values) { return *reinterpret_cast<Doubles*>(values); }

/// Adds up the block of moments whose corner is (i, j), in registers.
template <int kRows, int kVectors>
[[gnu::always_inline]] inline void add_block(Rows<const double> z, const std::uint16_t* members, int count,
                                             Index i, Index j, double* moments) {
  Doubles sums[kRows][kVectors] = {};
  for (int m = 0; m < count; ++m) {
    const double* row = z[members[m]];
#pragma GCC unroll 8
    for (int k = 0; k < kRows; ++k) {
#pragma GCC unroll 3
      for (int v = 0; v < kVectors; ++v)
        sums[k][v] += row[i + k] * reinterpret_cast<const Doubles*>(row + j)[v];
    }
  }
#pragma GCC unroll 3
  for (int v = 0; v < kVectors; ++v) {
    double* corner = moments + moment_index(i, j + v * kDoubleLanes);
#pragma GCC unroll 8
    for (int k = 0; k < kRows; ++k) vector_at(corner + k * kTileSide) += sums[k][v];
  }
}

void add_moments(Rows<const double> z, int size, const std::uint16_t* members, int count, double* moments) {
  constexpr int kRows = kIsa == Isa::avx512 ? 8 : 4;  // three vectors of each nearly fill the registers
  for (Index i = 0; i < size; i += kRows) {
    Index j = 0;
    const auto vectors_left = [&] { return (i + kRows - j) / kDoubleLanes; };
    for (; vectors_left() == 3 || vectors_left() > 4; j += 3 * kDoubleLanes)
      add_block<kRows, 3>(z, members, count, i, j, moments);
    for (; vectors_left() >= 2; j += 2 * kDoubleLanes) add_block<kRows, 2>(z, members, count, i, j, moments);
    if (vectors_left() == 1) add_block<kRows, 1>(z, members, count, i, j, moments);
  }
}

// Gaussian elimination, with one side of one cut in each lane. Eliminating the constant centres the
// moments; eliminating the regressors then leaves C_yy - w . C_fy in the last corner.
void cut_errors(Rows<const double> moments, int size, double ridge, double* scratch, double* errors) {
  constexpr int kSides = 2 * kLinearBins;
  const auto entry = [=](int i, int j) { return scratch + (i * (i + 1) / 2 + j) * kSides; };
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      const Rows<const double> bins = moments.at(0, moment_index(i, j));
      double* sides = entry(i, j);
      const double penalty = i == j && i > 0 && i + 1 < size ? ridge : 0;
      double sum = 0;
      for (int b = 0; b < kLinearBins; ++b) sides[b] = sum += bins[b][0];
      for (int b = 0; b < kLinearBins; ++b) {
        sides[kLinearBins + b] = sum - sides[b] + penalty;
        sides[b] += penalty;
      }
    }
  }
  for (int lane = 0; lane < kSides; lane += kDoubleLanes) {
    const auto at = [=](int i, int j) -> Doubles& { return vector_at(entry(i, j) + lane); };
    for (int p = 0; p + 1 < size; ++p) {
      const Doubles inverse = at(p, p) > 0 ? 1 / at(p, p) : Doubles{};
      for (int i = p + 1; i < size; ++i) {
        const Doubles factor = at(i, p) * inverse;
        for (int j = p + 1; j <= i; ++j) at(i, j) -= factor * at(j, p);
      }
    }
    vector_at(errors + lane) = at(size - 1, size - 1);
  }
}

}  // namespace

template <>
const TreeKernels& compiled<TreeKernels, kIsa>() {
  static constexpr TreeKernels table{
      .add_tree = add_tree, .add_moments = add_moments, .cut_errors = cut_errors};
  return table;
}

}  // namespace dimtarget::simd
