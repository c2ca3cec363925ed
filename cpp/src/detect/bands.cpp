#include "detect/bands.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>

#include "detect/layers.hpp"
#include "image/local_mean.hpp"
#include "image/order.hpp"
#include "image/parallel.hpp"
#include "image/survey.hpp"

namespace dimtarget {
namespace {

constexpr Index kComponents = 12;
constexpr Index kBackgroundSide = 15;

using Eigen::MatrixXd, Eigen::MatrixXf;

/// Differences between neighbouring pixels, one to a row: the clutter that local prediction leaves.
MatrixXf sample_changes(const LayerReader& reader, Index rows, Index cols, Index wanted) {
  const Rect run{0, 0, cols > 1 ? 1 : std::min<Index>(rows, 17), std::min<Index>(cols, 17)};
  const Index runs = wanted / 16;
  MatrixXf pixels(run.area(), reader.layers()), changes(runs * (run.area() - 1), reader.layers());
  Index count = 0;
  for (Index i = 0; i < runs; ++i) {
    const auto [r, c] = scattered_point(i, rows - run.rows + 1, cols - run.cols + 1);
    reader.read({r, c, run.rows, run.cols}, {pixels.data(), pixels.rows()});
    changes.middleRows(count, run.area() - 1) =
        pixels.bottomRows(run.area() - 1) - pixels.topRows(run.area() - 1);
    count += run.area() - 1;
  }
  // Bright targets and edges are scaled down, so that they do not rule the fit. Ignored pixels count for
  // nothing.
  const Eigen::ArrayXf energies = changes.rowwise().squaredNorm();
  std::vector<float> known{1e-6f};
  std::ranges::copy_if(energies, std::back_inserter(known), [](float energy) { return energy > 0; });
  const float typical = quantile(known, 0.5);
  changes = changes.array().isNaN().select(0.0f, changes);
  changes.array().colwise() *=
      energies.isNaN().select(0.0f, (typical / (energies + 4 * typical)).sqrt()).eval();
  return changes;
}

/// The directions in which the changes are largest, by subspace iteration. Leaves out those with no change.
MatrixXf leading_directions(const MatrixXf& changes) {
  const Index bands = changes.cols(), count = std::min(bands, kComponents);
  MatrixXf basis = MatrixXf::Zero(bands, count);
  for (Index band = 0; band < bands; ++band) basis(band, band * count / bands) = 1;
  for (int i = 0; i < 2 && count < bands; ++i) {
    MatrixXd grown = (changes.transpose() * (changes * basis)).cast<double>();
    for (Index j = 0; j < count; ++j) {
      for (Index k = 0; k < 2 * j; ++k)
        grown.col(j) -= grown.col(k % j).dot(grown.col(j)) * grown.col(k % j);  // twice, for rounding
      grown.col(j).normalize();
    }
    basis = grown.cast<float>();
  }
  const MatrixXd reduced = (changes * basis).cast<double>();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> axes(reduced.transpose() * reduced);
  const Index rank = (axes.eigenvalues().array() > 1e-9 * axes.eigenvalues().maxCoeff()).count();
  return basis * axes.eigenvectors().rightCols(rank).cast<float>();
}

/// C^-1 b / (b' C^-1 b): the blend with the least clutter among those that keep the spectrum b at height 1.
Eigen::VectorXd best_blend(MatrixXd covariance, const std::vector<double>& spectrum) {
  const Eigen::Map<const Eigen::VectorXd> wanted(spectrum.data(), std::ssize(spectrum));
  covariance.diagonal().array() += 1e-6 * covariance.diagonal().mean() + 1e-300;
  const Eigen::VectorXd weights = (covariance / covariance.diagonal().mean()).ldlt().solve(wanted);
  return weights / weights.dot(wanted);
}

/// One image for each column of `blends`.
std::vector<Image> blend(const LayerReader& reader, const MatrixXf& blends, Index rows, Index cols,
                         Threads threads) {
  std::vector<Image> images(blends.cols());
  for (Image& image : images) image = Image({rows, cols});
  const Index width = std::min(cols, std::max<Index>(16384 / reader.layers(), 16));
  for_each_tile({rows, cols, std::max<Index>(16384 / (reader.layers() * width), 1), width}, threads,
                [&](const Rect& tile) {
                  MatrixXf pixels(tile.area(), reader.layers());
                  reader.read(tile, {pixels.data(), pixels.rows()});
                  const MatrixXf blended = pixels * blends;
                  for (Index i = 0; i < blends.cols(); ++i) {
                    for (Index r = 0; r < tile.rows; ++r)
                      std::copy_n(&blended(r * tile.cols, i), tile.cols, &images[i](tile.row + r, tile.col));
                  }
                });
  return images;
}

}  // namespace

BandImages BandReducer::reduce(const Frame& frame, Threads threads) {
  const LayerReader reader(frame);
  const Index rows = frame.pixels.rows, cols = frame.pixels.cols, bands = reader.layers();
  if (!spectrum_.empty()) {
    const MatrixXd changes =
        sample_changes(reader, rows, cols, std::max<Index>(4096, 16 * bands)).cast<double>() * reader.unit();
    if (frames_ == 0) covariance_ = Array<double>({bands, bands}, 0);
    Eigen::Map<MatrixXd> covariance(covariance_.data(), bands, bands);
    covariance += (changes.transpose() * changes - covariance) / std::min<double>(++frames_, 100);
    const Eigen::VectorXd weights = best_blend(covariance, spectrum_);
    return {std::move(blend(reader, weights.normalized().cast<float>(), rows, cols, threads)[0]),
            reader.unit() * weights.norm(),
            {}};
  }

  const MatrixXf directions = leading_directions(sample_changes(reader, rows, cols, 1024));
  MatrixXf blends = MatrixXf::Ones(bands, directions.cols() > 1 ? directions.cols() + 1 : 1);
  blends.leftCols(blends.cols() - 1) = directions.leftCols(blends.cols() - 1) * std::sqrt(bands);
  std::vector<Image> images = blend(reader, blends, rows, cols, threads);
  Image sum = std::move(images.back());
  images.pop_back();
  for (Image& component : images) {
    std::ranges::transform(component, local_mean(component, kBackgroundSide, threads), component.begin(),
                           std::minus{});
  }
  return {std::move(sum), reader.unit() / bands, std::move(images)};
}

}  // namespace dimtarget
