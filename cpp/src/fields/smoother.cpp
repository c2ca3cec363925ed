#include "fields/smoother.hpp"

#include <complex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "fields/moments.hpp"
#include "fields/window.hpp"
#include "image/parallel.hpp"

namespace dimtarget::fields {
namespace {

using Grid = Array<double>;
using Vector = std::vector<double>;
constexpr double kTolerance = 1e-6;

/// The sum of task(row) over the rows, in an order that does not depend on the threads.
template <class Task>
double sum_rows(const Grid& grid, Threads threads, const Task& task) {
  const Tiling strips(grid.rows(), 1, 32);
  Vector sums(strips.size());
  parallel_for(strips.size(), threads, [&](Index i) {
    for (Index r = strips[i].row; r < strips[i].row + strips[i].rows; ++r) sums[i] += task(r);
  });
  return mean_of(sums) * std::ssize(sums);
}

double row_product(const Grid& a, const Grid& b, Index row) {
  const double *x = a.row(row), *y = b.row(row);
  return average(a.cols(), [&](Index c) { return x[c] * y[c]; });
}

/// The Kronecker product of two matrices tridiag(-r, 1 + r^2, -r), with 1 at their ends, times `scale`.
struct Precision {
  double r, scale;

  explicit Precision(const Prior& prior)
      : r(prior.hidden_rho), scale(std::pow(prior.spread * (1 - r * r), -2)) {}

  double diagonal(Index i, Index n) const { return 1 + r * r * ((i > 0) + (i + 1 < n) - 1); }

  /// One row of (this + diag(weights)) x.
  void multiply(const Grid& x, const Grid& weights, Index row, double* to) const {
    const Index cols = x.cols();
    const double *here = x.row(row), *weight = weights.row(row);
    const double *above = row > 0 ? here - cols : here, *below = row + 1 < x.rows() ? here + cols : here;
    const double middle = scale * diagonal(row, x.rows()), side = r, centre = 1 + r * r;
    const double up = row > 0 ? scale * r : 0, down = row + 1 < x.rows() ? scale * r : 0;
    const auto column = [&](Index c) { return middle * here[c] - up * above[c] - down * below[c]; };
    to[0] = column(0) - side * column(1) + weight[0] * here[0];
    for (Index c = 1; c + 1 < cols; ++c) {
      to[c] = centre * column(c) - side * (column(c - 1) + column(c + 1)) + weight[c] * here[c];
    }
    to[cols - 1] = column(cols - 1) - side * column(cols - 2) + weight[cols - 1] * here[cols - 1];
  }
};

/// The DCT-II of a row and its inverse, by one real FFT of the reordered row (Makhoul 1980).
class CosineTransform {
 public:
  explicit CosineTransform(Index n) : n_(n) {
    for (Index k = 0; k <= n / 2; ++k) turns_.push_back(std::polar(1.0, -std::numbers::pi * k / (2 * n)));
  }

  void forward(double* row) const {
    Scratch& s = scratch();
    for (Index i = 0; i < n_ / 2; ++i) {
      s.line[i] = row[2 * i];
      s.line[n_ - 1 - i] = row[2 * i + 1];
    }
    s.fft.fwd(s.spectrum.data(), s.line.data(), n_);
    row[0] = s.spectrum[0].real();
    for (Index k = 1; k <= n_ / 2; ++k) {
      const std::complex<double> value = s.spectrum[k] * turns_[k];
      row[k] = value.real();
      row[n_ - k] = -value.imag();
    }
  }

  void invert(double* row) const {
    Scratch& s = scratch();
    s.spectrum[0] = row[0];
    for (Index k = 1; k <= n_ / 2; ++k)
      s.spectrum[k] = std::conj(turns_[k] * std::complex(row[k], row[n_ - k]));
    s.fft.inv(s.line.data(), s.spectrum.data(), n_);
    for (Index i = 0; i < n_ / 2; ++i) {
      row[2 * i] = s.line[i];
      row[2 * i + 1] = s.line[n_ - 1 - i];
    }
  }

 private:
  struct Scratch {
    Eigen::FFT<double> fft{{}, Eigen::FFT<double>::HalfSpectrum};
    Vector line;
    std::vector<std::complex<double>> spectrum;
  };

  Scratch& scratch() const {
    thread_local Scratch scratch;
    scratch.line.resize(n_);
    scratch.spectrum.resize(n_ / 2 + 1);
    return scratch;
  }

  Index n_;
  std::vector<std::complex<double>> turns_;
};

/// Scaling the unknowns by this takes half of the weights' unevenness (in logarithms) out of the data term,
/// and puts it into the prior term. That about halves the iterations where the weights vary most.
Image balancing_scale(const Grid& weights, Threads threads) {
  constexpr int kWindow = 37;  // a rougher scale would upset the stiff prior
  const double mean = mean_of(weights);
  Image scale(weights.shape());
  std::ranges::transform(weights, scale.begin(), [=](double weight) { return mean > 0 ? weight / mean : 1; });
  scale = window_mean(window_mean(scale, kWindow, threads), kWindow, threads);
  for (float& value : scale) value = 1 / std::sqrt(std::sqrt(value + 0.01F));
  return scale;
}

/// Solves the balanced system as if its weights were even.
/// The cosine transform along rows nearly diagonalises one
/// factor of the precision, which leaves a tridiagonal system down each column: half the work of a 2-D DCT.
class Preconditioner {
 public:
  Preconditioner(const Precision& precision, const Grid& weights, Threads threads)
      : transform_(weights.cols()),
        scale_(balancing_scale(weights, threads)),
        coupling_(weights.cols()),
        inverse_pivots_(weights.shape()) {
    const Index rows = weights.rows(), cols = weights.cols();
    const double r = precision.r,
                 weight =
                     average(weights.size(), [&](Index i) { return weights[i] * scale_[i] * scale_[i]; });
    Vector eigenvalues(cols), inverse(cols);
    for (Index k = 0; k < cols; ++k) {
      eigenvalues[k] = precision.scale * (1 + r * r - 2 * r * std::cos(std::numbers::pi * k / cols));
      coupling_[k] = r * eigenvalues[k];
    }
    for (Index i = 0; i < rows; ++i) {
      for (Index k = 0; k < cols; ++k) {
        const double diagonal = eigenvalues[k] * precision.diagonal(i, rows) + weight;
        inverse_pivots_(i, k) = inverse[k] = 1 / (diagonal - coupling_[k] * coupling_[k] * inverse[k]);
      }
    }
  }

  /// Returns the product of `from` and `to`, as `row_product` scales it.
  double apply(const Grid& from, Grid& to, Threads threads) const {
    sum_rows(from, threads, [&](Index r) {
      rescale(from, to, r);
      transform_.forward(to.row(r));
      return 0;
    });
    const Index rows = to.rows(), cols = to.cols();
    for (Index i = 0; i < rows; ++i) {
      double* row = to.row(i);
      const double* inverse = inverse_pivots_.row(i);
      for (Index k = 0; k < cols; ++k)
        row[k] = (row[k] + (i > 0 ? coupling_[k] * row[k - cols] : 0)) * inverse[k];
    }
    for (Index i = rows - 2; i >= 0; --i) {
      double* row = to.row(i);
      const double* inverse = inverse_pivots_.row(i);
      for (Index k = 0; k < cols; ++k) row[k] += coupling_[k] * inverse[k] * row[k + cols];
    }
    return sum_rows(to, threads, [&](Index r) {
      transform_.invert(to.row(r));
      rescale(to, to, r);
      return row_product(from, to, r);
    });
  }

 private:
  void rescale(const Grid& from, Grid& to, Index row) const {
    std::transform(from.row(row), from.row(row + 1), scale_.row(row), to.row(row), std::multiplies());
  }

  CosineTransform transform_;
  Image scale_;
  Vector coupling_;
  Grid inverse_pivots_;
};

}  // namespace

Index quick_width(Index cols) {
  for (Index quarter = (cols + 3) / 4;; ++quarter) {
    Index rest = quarter;
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return 4 * quarter;
  }
}

Smoothed smooth(const Grid& weights, Grid right, const Prior& prior, const MapOptions& options,
                Threads threads) {
  const Precision precision(prior);
  const Preconditioner preconditioner(precision, weights, threads);
  Smoothed result{Grid(right.shape(), 0)};
  Grid residual = std::move(right), direction(residual.shape(), 0), work(residual.shape());
  const Index cols = residual.cols();
  double norm = sum_rows(residual, threads, [&](Index r) { return row_product(residual, residual, r); });
  const double goal = kTolerance * kTolerance * norm;
  for (double last_fit = 1; norm > goal && result.iterations < options.max_iterations; ++result.iterations) {
    const double fit = options.preconditioned ? preconditioner.apply(residual, work, threads) : norm;
    const Grid& descent = options.preconditioned ? work : residual;
    const double kept = fit / std::exchange(last_fit, fit);
    for (Index i = 0; i < direction.size(); ++i) direction[i] = descent[i] + kept * direction[i];
    const double length = fit / sum_rows(work, threads, [&](Index r) {
                            precision.multiply(direction, weights, r, work.row(r));
                            return row_product(direction, work, r);
                          });
    norm = sum_rows(residual, threads, [&](Index r) {
      for (Index i = r * cols; i < (r + 1) * cols; ++i) {
        result.values[i] += length * direction[i];
        residual[i] -= length * work[i];
      }
      return row_product(residual, residual, r);
    });
  }
  result.converged = norm <= goal;
  return result;
}

}  // namespace dimtarget::fields
