#include "detect/volume.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "detect/layers.hpp"
#include "image/curves.hpp"
#include "image/local_mean.hpp"
#include "image/plane.hpp"
#include "image/precision.hpp"
#include "image/read.hpp"
#include "image/require.hpp"
#include "noise/noise_law.hpp"
#include "objects/object_list.hpp"

namespace dimtarget {

namespace {

/// The least-squares height of a Gaussian above a level background.
class SpotHeight {
 public:
  /// Takes a value that lies `distance` deviations from the centre.
  void add(double distance, double value) {
    if (std::isnan(value)) return;
    const double spot = std::exp(-distance * distance / 2);
    count_ += 1, spot_ += spot, squares_ += spot * spot, value_ += value, product_ += spot * value;
  }

  double height() const { return covariance() / (squares_ - spot_ * spot_ / count_ + 1e-9); }
  double explained() const { return height() * covariance(); }

 private:
  double covariance() const { return product_ - spot_ * value_ / count_; }

  double count_ = 1e-9, spot_ = 0, squares_ = 0, value_ = 0, product_ = 0;
};

}  // namespace

Slices::Slices(const Frame& volume, const std::vector<double>& sizes, Threads threads)
    : count_(volume.planes.length),
      rows_(volume.pixels.rows),
      cols_(volume.pixels.cols),
      sigma_(sizes.empty() ? 0.8 : std::max(sizes[0] / kWidthPerSigma, 0.35)),
      reach_(std::lround(3 + 5 * sigma_)) {
  const LayerReader reader(volume);
  voxels_ = Image({count_, rows_ * cols_});
  reader.read({0, 0, rows_, cols_}, rows_of(voxels_));
  unit_ = reader.unit();
  if (volume.variance) {
    read_variance(volume);
  } else {
    learn_variance(threads);
  }
  Image profile({2 * reach_ + 1});
  for (Index i = 0; i < profile.size(); ++i) profile[i] = std::exp(-std::pow((i - reach_) / sigma_, 2) / 2);
  const Image one({1}, 1);
  filtered_ = local_mean(voxels_, profile, one, threads);
  if (count_ > reach_) {  // fewer planes hold no background
    std::ranges::transform(filtered_, local_mean(voxels_, Image(profile.shape(), 1), one, threads),
                           filtered_.begin(), std::minus{});
  }
  if (variance_.empty()) return;
  const float mean = std::reduce(profile.begin(), profile.end()) / profile.size();
  for (float& weight : profile) weight = std::pow(weight - (count_ > reach_ ? mean : 0), 2);
  variance_ = local_mean(variance_, profile, one, threads);
}

void Slices::read_variance(const Frame& volume) {
  variance_ = Image(voxels_.shape());
  const auto map_of = [&](Index plane) {
    return volume.variance->shifted(plane * volume.variance_plane_stride);
  };
  const double typical = typical_variance(map_of(count_ / 2));
  for (Index plane = 0; plane < count_; ++plane) {
    Image precision = precision_of(map_of(plane), typical);
    tame_noisy_pixels({voxels_.row(plane), cols_}, precision);
    for (Index i = 0; i < precision.size(); ++i)
      variance_(plane, i) = std::isnan(voxels_(plane, i)) ? NAN : 1 / (precision[i] * precision[i]);
  }
}

/// The filter across planes takes off the level, so the photons' law must be learned before it.
void Slices::learn_variance(Threads threads) {
  const auto plane_of = [&](Index plane) { return ImageView(voxels_.row(plane), rows_, cols_); };
  Pyramid middle;
  middle.read({plane_of(count_ / 2)}, threads);
  middle.build(1, threads);
  const auto photons = NoiseLaw::learn(middle).photons;
  if (!photons) return;
  variance_ = Image(voxels_.shape());
  const Survey& survey = middle.survey();
  for (Index plane = 0; plane < count_; ++plane) {
    std::ranges::transform(
        local_mean(to_image(plane_of(plane)), 7, threads), variance_.row(plane),
        [&](float level) { return photons->variance_at((level - survey.offset) / survey.unit); });
  }
}

Channel Slices::operator[](Index plane) const {
  const auto view = [&](const Image& voxels) { return ImageView(voxels.row(plane), rows_, cols_); };
  return {view(filtered_), {}, variance_.empty() ? std::nullopt : std::optional(view(variance_))};
}

Options Slices::options_within(Options options) {
  std::vector<double>& sizes = options.sizes;
  require(sizes.size() <= 1 || sizes.size() == 3,
          "a volume takes one size, or one for each of its 3 axes, not ", sizes.size());
  if (sizes.size() < 3) return options;
  const double down = sizes[1] / kWidthPerSigma, across = sizes[2] / kWidthPerSigma;
  const Index radius = std::lround(1 + 3 * std::max(down, across));
  sizes = {std::sqrt(sizes[1] * sizes[2])};
  if (std::max(down / across, across / down) < 1.3 || 2 * radius >= Options::kLargestPattern ||
      options.is_smooth())
    return options;
  sizes.clear();
  options.pattern = Image({2 * radius + 1, 2 * radius + 1});
  Rect::around(0, 0, radius).for_each([&](Index r, Index c) {
    options.pattern(r + radius, c + radius) =
        std::exp(-(std::pow(r / down, 2) + std::pow(c / across, 2)) / 2);
  });
  return options;
}

// A smooth process has u / (2 sqrt(pi) sigma) peaks above u for each value above it, and u is about 5.
double Slices::peak_share() const { return 1 / std::hypot(1, sigma_ / 1.4); }

/// The height of the row's spot in one plane of `voxels`.
double Slices::height(const Image& voxels, const Detection& row, Index plane) const {
  const double sigma = std::max(row.size / kWidthPerSigma, 0.5);
  SpotHeight fit;
  (Rect::near(row.row, row.col, 1 + 2.5 * sigma) & Rect{0, 0, rows_, cols_}).for_each([&](Index r, Index c) {
    fit.add(std::hypot(r - row.row, c - row.col) / sigma, voxels(mirror(plane, count_), r * cols_ + c));
  });
  return std::copysign(1, row.amplitude) * fit.height();
}

void Slices::measure(Detection& row) const {
  const Index found = row.plane;
  const auto at = [&](Index plane) { return height(filtered_, row, plane); };
  // The scores of a bright target level off, so its best row need not be on its brightest plane.
  Index top = found;
  for (const Index step : {-1, 1}) {
    while (top + step >= 0 && top + step < count_ && std::abs(top + step - found) <= reach_ &&
           at(top + step) > at(top))
      top += step;
  }
  row.plane = top + parabola_vertex(at(top - 1), at(top), at(top + 1));

  std::vector<std::pair<double, double>> profile;
  for (Index plane = std::max<Index>(top - reach_, 0); plane < std::min(top + reach_ + 1, count_); ++plane) {
    profile.emplace_back(plane - row.plane, height(voxels_, row, plane));
  }
  double width = sigma_, best = 0, gain = 1;
  for (int i = 0; i < 36; ++i) {
    const double sigma = 0.35 * std::pow(reach_ / 0.7, i / 35.0);
    SpotHeight fit;
    for (const auto& [offset, value] : profile) fit.add(offset / sigma, value);
    if (fit.height() <= 0 || fit.explained() <= best || !(at(found) > 0)) continue;
    best = fit.explained(), width = sigma, gain = fit.height() / at(found);
  }
  row.amplitude *= unit_ * gain;
  row.flux *= unit_ * gain * std::sqrt(2 * std::numbers::pi) * width;
  if (std::min(row.plane, count_ - 1 - row.plane) < 2 * width - 0.5) row.flags |= kEdge;
}

void Slices::resolve(std::vector<Detection>& rows) const {
  merge_across_planes(rows, std::max(1.5 * sigma_, 2.0), reach_);
  for (Detection& row : rows) measure(row);
  merge_across_planes(rows, 1, 1);  // two rows may have climbed to one plane
}

}  // namespace dimtarget
