#include "fields/likelihood.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "fields/likelihood_kernels.hpp"

namespace dimtarget::fields {
namespace {

constexpr int kUnknowns = 4;
constexpr std::array<double, kUnknowns> kProbe{0.01, 0.04, 0.02, 0.01};  // the steps of the differences
constexpr std::array<double, kUnknowns> kLowest{-7, -5, -7, -25}, kHighest{7, 5, 1.5, 10};

constexpr Index kBands = 16;

using Trials = std::array<Coordinates, kTrials>;
using Deviances = std::array<double, kTrials>;

/// The centre, a step each way along each coordinate, and a step along each pair.
Trials stencil(const Coordinates& centre) {
  Trials trials;
  trials.fill(centre);
  int next = 1 + 2 * kUnknowns;
  for (int i = 0; i < kUnknowns; ++i) {
    trials[1 + 2 * i][i] += kProbe[i];
    trials[2 + 2 * i][i] -= kProbe[i];
    for (int j = 0; j < i; ++j, ++next) {
      trials[next][i] += kProbe[i];
      trials[next][j] += kProbe[j];
    }
  }
  return trials;
}

Vector gradient(const Deviances& f) {
  Vector result(kUnknowns);
  for (int i = 0; i < kUnknowns; ++i) result[i] = (f[1 + 2 * i] - f[2 + 2 * i]) / (2 * kProbe[i]);
  return result;
}

Matrix hessian(const Deviances& f) {
  Matrix result({kUnknowns, kUnknowns});
  int next = 1 + 2 * kUnknowns;
  for (int i = 0; i < kUnknowns; ++i) {
    result(i, i) = (f[1 + 2 * i] + f[2 + 2 * i] - 2 * f[0]) / (kProbe[i] * kProbe[i]);
    for (int j = 0; j < i; ++j, ++next) {
      result(i, j) = result(j, i) = (f[next] - f[1 + 2 * i] - f[1 + 2 * j] + f[0]) / (kProbe[i] * kProbe[j]);
    }
  }
  return result;
}

AdditiveTrials additive_trials(const Trials& trials) {
  AdditiveTrials models{};
  for (int t = 0; t < kTrials; ++t) {
    models.rho[t] = std::tanh(trials[t][0]);
    models.hidden_rho[t] = std::tanh(trials[t][1]);
    models.hidden_variance[t] = std::exp(2 * trials[t][2]);
    models.innovation_variance[t] = std::exp(trials[t][3]);
  }
  return models;
}

/// The distribution of the number of set bits after `set` of kStates - 1 bits each stay with chance `keep`.
std::array<double, kStates> after_flips(int set, double keep) {
  std::array<double, kStates> chances{1};
  for (int bit = 0; bit < kStates - 1; ++bit) {
    const double on = bit < set ? keep : 1 - keep;
    for (int k = bit + 1; k >= 0; --k) chances[k] = chances[k] * (1 - on) + (k > 0 ? chances[k - 1] * on : 0);
  }
  return chances;
}

// Rouwenhorst's chain stands for the hidden field: a scaled count of bits that flip independently. It has
// the field's mean, variance and whole autocorrelation, however close to 1 that is.
ChainTrials chain_trials(const Trials& trials, double rounding_variance) {
  ChainTrials models{};
  std::ranges::copy(after_flips(0, 0.5), models.stationary);
  const auto rounded = [](double x) { return std::abs(x) < 1e-9 ? 0 : x; };
  for (int t = 0; t < kTrials; ++t) {
    for (int k = 0; k < kStates; ++k) {
      const double g = (2 * k - (kStates - 1)) / std::sqrt(kStates - 1);
      const double z = std::clamp(trials[t][0] + std::exp(trials[t][2]) * g, -10.0, 10.0);
      const double variance = std::exp(trials[t][3]) / std::pow(std::cosh(z), 2) + rounding_variance;
      models.rho[k][t] = std::tanh(z);
      models.offset[k][t] = -0.5 * std::log2(2 * std::numbers::pi * variance);
      models.weight[k][t] = std::numbers::log2e / (2 * variance);
    }
    for (int j = 0; j < kStates / 2; ++j) {
      const auto to = after_flips(j, (1 + std::tanh(trials[t][1])) / 2);
      for (int k = 0; k < kStates / 2; ++k) {
        models.even[k][j][t] = rounded((to[k] + to[kStates - 1 - k]) / 2);
        models.odd[k][j][t] = rounded((to[k] - to[kStates - 1 - k]) / 2);
      }
    }
  }
  return models;
}

/// The deviances around a point, of each band of neighbouring lines and of all.
struct Survey {
  std::vector<Deviances> bands;
  Deviances total{};

  Survey(const Observed& data, Family family, const Coordinates& at)
      : bands(std::min(data.lines.rows(), kBands)) {
    const Image& lines = data.lines;
    const auto add_lines = [&]<class Models>(auto kernel, const Models& unaligned) {
      alignas(64) const Models models = unaligned;
      for (Index r = 0; r < lines.rows(); ++r) {
        kernel(lines.row(r), lines.cols(), models, bands[r * std::ssize(bands) / lines.rows()].data());
      }
    };
    if (family == Family::tanh) {
      add_lines(likelihood_kernels().chain, chain_trials(stencil(at), data.rounding_variance));
    } else {
      add_lines(likelihood_kernels().additive, additive_trials(stencil(at)));
    }
    for (const Deviances& band : bands) {
      for (int t = 0; t < kTrials; ++t) total[t] += band[t];
    }
  }
};

/// Twice the inverse Hessian. Lines of an image are alike, so there the scatter of the bands' own Newton
/// steps (the sandwich estimate) replaces it if that is larger.
Matrix covariance(const Survey& survey, const Matrix& inverse) {
  Matrix plain = inverse, scatter(inverse.shape(), 0);
  for (double& value : plain) value *= 2;
  const double count = std::ssize(survey.bands);
  if (count < 2) return plain;
  for (const Deviances& band : survey.bands) {
    const Vector step = product(inverse, gradient(band));
    for (Index i = 0; i < scatter.size(); ++i) {
      scatter[i] += step[i / kUnknowns] * step[i % kUnknowns] * count / (count - 1);
    }
  }
  for (int i = 0; i < kUnknowns; ++i) scatter(i, i) = std::max(scatter(i, i), plain(i, i));
  return scatter;
}

Coordinates stepped(Coordinates at, const Vector& step, double length) {
  for (int i = 0; i < kUnknowns; ++i) at[i] = std::clamp(at[i] - length * step[i], kLowest[i], kHighest[i]);
  return at;
}

}  // namespace

Optimum maximise_likelihood(const Observed& data, Family family, Coordinates start, int max_iterations,
                            std::optional<double> rival) {
  // A step that gains less than this is taken unchecked. It misses by about gain / sqrt(n) standard errors.
  const double tolerance = std::max(0.2, std::sqrt(data.lines.size()) / 100);
  Optimum best{family, stepped(std::move(start), Vector(kUnknowns), 0), {}, 0, false, {}};
  Survey survey(data, family, best.at);
  while (true) {
    // Taking the size of each curvature leads downhill from a saddle too.
    const Matrix inverse = Spectrum(hessian(survey.total)).mapped([](double value) {
      return 1 / std::max(std::abs(value), 0.1);
    });
    const Vector slope = gradient(survey.total), step = product(inverse, slope);
    const double gain = dot(slope, step) / 2;
    double length = 1 / std::max(1.0, std::sqrt(dot(step, step)) / 0.8);
    best.covariance = covariance(survey, inverse);
    best.deviance = survey.total[0];
    best.converged = gain < tolerance;
    if (best.converged) {
      best.at = stepped(best.at, step, length);
      best.deviance -= gain * length;
      best.trace.push_back(std::tanh(best.at[1]));
    }
    const bool beaten = rival && best.deviance - 2 * gain - 50 > *rival;
    if (best.converged || beaten || std::ssize(best.trace) >= max_iterations) return best;

    while (!((survey = Survey(data, family, stepped(best.at, step, length))).total[0] < best.deviance)) {
      length /= 3;
      if (!(length > 1e-4)) return best;
    }
    best.at = stepped(best.at, step, length);
    best.trace.push_back(std::tanh(best.at[1]));
  }
}

}  // namespace dimtarget::fields
