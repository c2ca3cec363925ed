#include "predict/whitening.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <unordered_map>

#include "image/order.hpp"
#include "image/parallel.hpp"

namespace dimtarget {
namespace {

constexpr int kTaps = Whitening::kTaps;
constexpr int kSelf = kTaps - 1;
constexpr unsigned kAllNeighbours = (1u << kSelf) - 1;

using Covariance = Eigen::Matrix<double, kTaps, kTaps>;
using Weights = Eigen::Matrix<double, kTaps, 1>;

constexpr Index down(int tap) { return tap / 5 - 2; }
constexpr Index across(int tap) { return tap % 5 - 2; }

/// Patches less their means, one to a row; the last column holds the means.
Eigen::MatrixXf sample_patches(const Level& level, const Rect& centres, unsigned absent, Threads threads) {
  std::array<Index, kTaps> offsets{};
  for (int tap = 0; tap < kTaps; ++tap) {
    if (!(absent >> tap & 1)) offsets[tap] = down(tap) * level.pixels.at(0, 0).stride + across(tap);
  }
  const Index wanted = std::clamp<Index>(centres.area() / 160, 2048, 32768);
  const bool few = centres.area() <= wanted;
  Eigen::MatrixXf patches(std::min(centres.area(), wanted), kTaps + 1);
  std::vector<Index> whole(patches.rows());  // each patch's row, or -1 if it touches a hole
  for_each_tile({patches.rows(), 1, 512}, threads, [&](const Rect& part) {
    for (Index i = part.row; i < part.bottom(); ++i) {
      const auto [r, c] = few ? std::pair(i / centres.cols, i % centres.cols)
                              : scattered_point(i, centres.rows, centres.cols);
      const std::uint8_t* missing = level.missing[centres.row + r] + centres.col + c;
      whole[i] =
          level.holes && std::ranges::any_of(offsets, [&](Index offset) { return missing[offset]; }) ? -1 : i;
      const float* pixel = level.pixels[centres.row + r] + centres.col + c;
      for (int tap = 0; tap < kTaps; ++tap) patches(i, tap) = pixel[offsets[tap]];
    }
    auto rows = patches.middleRows(part.row, part.rows);
    rows.col(kTaps) = rows.leftCols<kTaps>().rowwise().mean();
    rows.leftCols<kTaps>().colwise() -= rows.col(kTaps);
  });
  if (std::erase(whole, -1) == 0) return patches;
  return patches(whole, Eigen::all);
}

/// 1 / (a patch's variance + the typical one), so that edges and bright targets do not rule the fit.
Eigen::ArrayXf patch_weights(const Eigen::MatrixXf& patches) {
  const Eigen::ArrayXf variances = patches.leftCols<kTaps>().rowwise().squaredNorm() / kTaps;
  std::vector<float> some(variances.begin(),
                          variances.begin() + std::min<Index>(variances.size(), 255 + variances.size() / 32));
  const float typical = some.empty() ? 0 : quantile(some, 0.5);
  return 1 / (variances + typical + 0.05f);
}

/// The last column of the inverse covariance of the taps present, which is weights / error variance.
Weights precision(Covariance covariance, unsigned absent) {
  for (int tap = 0; tap < kSelf; ++tap) {
    if (!(absent >> tap & 1)) continue;
    covariance.row(tap).setZero();
    covariance.col(tap).setZero();
    covariance(tap, tap) = 1;
  }
  return covariance.ldlt().solve(Weights::Unit(kSelf));
}

}  // namespace

Whitening::Whitening(const Level& level, bool steady, Threads threads)
    : weights_({kReach + 1, 2 * kReach + 1}, 0) {
  const Rect area = level.area();
  const Index up = std::min(kReach, area.rows - 1);
  const Index left = std::min(kReach, area.cols - 1);
  const Index right = area.cols > 2 * kReach ? kReach : 0;
  for (int tap = 0; tap < kSelf; ++tap) {
    if (down(tap) < -up || across(tap) < -left || across(tap) > right) never_present_ |= 1u << tap;
  }
  Eigen::MatrixXf patches =
      sample_patches(level, {up, left, area.rows - up, area.cols - left - right}, never_present_, threads);
  const Eigen::ArrayXf weights = patch_weights(patches);
  const float mean = (weights * patches.col(kTaps).array()).sum() / std::max(weights.sum(), 1e-30f);
  patches.col(kTaps).array() -= mean;
  patches.array().colwise() *= weights.sqrt().eval();
  Eigen::Matrix<double, kTaps + 1, kTaps + 1> gram;
  parallel_for(kTaps + 1, patches.rows() > 4096 ? threads : 1, [&](Index i) {
    for (Index j = 0; j <= i; ++j) gram(i, j) = gram(j, i) = patches.col(i).dot(patches.col(j));
  });

  // A little white noise keeps the fit regular; it counts for more when the patches are few.
  Eigen::Map<Covariance> covariance(covariance_.data());
  covariance = gram.topLeftCorner<kTaps, kTaps>();
  const double power = covariance.trace() / kTaps + 1e-3;
  covariance.diagonal().array() += power * (1e-4 + 400 / std::pow(patches.rows() + 1.0, 2));

  // Pixel i is its centred value plus the patch mean. A mean of huge variance forces the weights to sum to 1.
  const Weights with_mean = gram.col(kTaps).head<kTaps>();
  const Covariance uncentred =
      ((covariance.colwise() + with_mean).rowwise() + with_mean.transpose()).array() + gram(kTaps, kTaps);
  covariance.array() += 1e7 * power;
  Weights best = precision(covariance, never_present_);
  if (steady && patches.rows() > 10 * kTaps) {
    const Weights freer = precision(uncentred, never_present_);
    if (freer[kSelf] > 1.02 * best[kSelf]) {
      covariance = uncentred;
      best = freer;
      mean_ = mean;
    }
  }
  deviation_ = 1 / std::sqrt(best[kSelf]);
  for (int tap = 0; tap < kTaps; ++tap) weights_[tap] = best[tap] / best[kSelf];
}

float Whitening::noise_gain() const {
  return Eigen::Map<const Eigen::VectorXf>(weights_.data(), kTaps).squaredNorm();
}

Whitening::Taps Whitening::solve(unsigned absent) const {
  Taps taps{};
  if (absent == kAllNeighbours && !mean_) return taps;
  const Weights column = precision(Eigen::Map<const Covariance>(covariance_.data()), absent);
  for (int tap = 0; tap < kTaps; ++tap) taps[tap] = column[tap] / std::sqrt(column[kSelf]);
  return taps;
}

void Whitening::apply(const Level& level, const Rect& window, Patch& errors) const {
  const Rect inside = window & level.area();
  errors.cover(window);
  errors.zero_outside(inside);
  const Sink out = errors.at(inside.row, inside.col);
  image_kernels().correlate(level.pixels.at(inside.row - kReach, inside.col - kReach), rows_of(weights_),
                            weights_.rows(), weights_.cols(), out, inside.rows, inside.cols);
  if (mean_) {
    const float bias = *mean_ * Eigen::Map<const Eigen::VectorXf>(weights_.data(), kTaps).sum();
    for (Index r = 0; r < inside.rows; ++r) Eigen::Map<Eigen::ArrayXf>(out[r], inside.cols) -= bias;
  }
  level.for_each_part_near_missing(inside, kReach, [&](const Rect& part) { mend(level, part, errors); });
}

void Whitening::mend(const Level& level, const Rect& part, Patch& errors) const {
  thread_local std::unordered_map<unsigned, Taps> solved;
  thread_local decltype(covariance_) solved_for;
  if (solved_for != covariance_) solved.clear();
  solved_for = covariance_;
  const std::pair<const unsigned, Taps>* entry = nullptr;
  const float mean = mean_.value_or(0);
  std::vector<std::uint16_t> patterns(part.cols);
  for (Index r = part.row; r < part.bottom(); ++r) {
    const auto missing = level.missing.at(r, part.col);
    std::uint16_t* __restrict pattern = patterns.data();
    for (Index c = 0, cols = part.cols; c < cols; ++c) {
      std::uint16_t bits = never_present_;
#pragma GCC unroll 13
      for (int tap = 0; tap < kTaps; ++tap) bits |= missing[down(tap)][c + across(tap)] << tap;
      pattern[c] = bits;
    }
    float* out = errors.at(r, part.col).data;
    for (Index c = 0; c < part.cols; ++c) {
      if (pattern[c] == never_present_) continue;
      out[c] = 0;
      if (pattern[c] > kAllNeighbours) continue;
      if (!entry || entry->first != pattern[c]) {
        const auto [found, is_new] = solved.try_emplace(pattern[c]);
        if (is_new) found->second = solve(pattern[c]);
        entry = &*found;
      }
      const Source pixels = level.pixels.at(r, part.col + c);
      float error = 0;
      for (int tap = 0; tap < kTaps; ++tap)
        error += entry->second[tap] * (pixels[down(tap)][across(tap)] - mean);
      out[c] = deviation_ * error;
    }
  }
}

Image Whitening::response(const Image& shape) const {
  thread_local Patch padded;
  const Rect area{0, 0, shape.rows(), shape.cols()};
  padded.cover(area.grown(2 * kReach));
  padded.zero_outside(area);
  image_kernels().convert(shape, 0, 1, padded.at(0, 0));
  Image errors({area.rows + 2 * kReach, area.cols + 2 * kReach});
  image_kernels().correlate(padded.at(-2 * kReach, -2 * kReach), rows_of(weights_), weights_.rows(),
                            weights_.cols(), rows_of(errors), errors.rows(), errors.cols());
  return errors;
}

}  // namespace dimtarget
