#include "fields/hidden_rho.hpp"

#include <cmath>
#include <numbers>

#include "fields/moments.hpp"
#include "fields/sequence.hpp"

namespace dimtarget::fields {
namespace {

constexpr double kHighest = 0.9999;
constexpr double kTolerance = 1e-6;

Additive with_hidden_rho(Additive model, double r) {
  model.spread *= std::sqrt((1 - model.hidden_rho * model.hidden_rho) / (1 - r * r));
  model.hidden_rho = r;
  return model;
}

Search golden_section(std::span<const double> sequence, const Additive& known, int max_iterations) {
  const auto deviance = [&](double r) { return kalman(sequence, with_hidden_rho(known, r)).deviance; };
  Search search;
  double behind = -kHighest, ahead = kHighest;  // the best point is nearer to `behind`
  double best = ahead + (behind - ahead) / std::numbers::phi, least = deviance(best);
  while (!search.converged && std::ssize(search.trace) < max_iterations) {
    const double trial = behind + (ahead - behind) / std::numbers::phi, value = deviance(trial);
    if (value < least) {
      behind = std::exchange(best, trial);
      least = value;
    } else {
      ahead = std::exchange(behind, trial);
    }
    search.trace.push_back(best);
    search.converged = std::abs(ahead - behind) < 10 * kTolerance;
  }
  return search;
}

/// The regression of p[i + 1] on p[i]. EM counts the posterior covariance; the published method drops it,
/// so a smooth estimate raises r, which smooths the next estimate further.
double regression(std::span<const double> sequence, const Additive& model, double mean,
                  bool with_covariance) {
  Array<double> neighbours({std::ssize(sequence) - 1});
  const Posterior fit = solve_posterior(sequence, model, mean, neighbours.data());
  const auto p = [&](Index i) { return fit.rho[i] - model.rho; };
  const Index pairs = fit.rho.size() - 1;
  return average(pairs, [&](Index i) { return p(i) * p(i + 1) + with_covariance * neighbours[i]; }) /
         average(pairs, [&](Index i) { return p(i) * p(i) + with_covariance * fit.variance[i]; });
}

Search alternate(std::span<const double> sequence, const Additive& known, const IdentifyOptions& options) {
  const double mean = Bulk(sequence).mean;
  Search search;
  double r = options.start;
  for (int t = 1; t <= options.max_iterations && !search.converged; ++t) {
    double next = regression(sequence, with_hidden_rho(known, r), mean, options.method == Method::em);
    if (options.method == Method::published_sign) next = r + std::copysign(0.2 / t, next - r);
    next = std::fmin(std::fmax(next, 0), kHighest);
    search.converged = std::abs(next - r) < kTolerance;
    search.trace.push_back(r = next);
  }
  return search;
}

}  // namespace

Search search_hidden_rho(std::span<const double> sequence, const Additive& known,
                         const IdentifyOptions& options) {
  Search search = options.method == Method::likelihood
                      ? golden_section(sequence, known, options.max_iterations)
                      : alternate(sequence, known, options);
  search.model = with_hidden_rho(known, search.trace.back());
  return search;
}

}  // namespace dimtarget::fields
