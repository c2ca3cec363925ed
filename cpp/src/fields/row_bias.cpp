#include "fields/row_bias.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fields/matrix.hpp"
#include "fields/moments.hpp"

namespace dimtarget::fields {
namespace {

constexpr int kMaxRounds = 6;
constexpr double kTolerance = 0.02;  // in atanh of the correlations, and in the spread's logarithm
constexpr std::uint64_t kSeed = 0x5EED;
constexpr Index kRows = 1024, kCols = 512;  // of the simulated field
// Beyond these the local correlation often rounds to 1 in single precision, and no simulation can be trusted.
constexpr double kMaxRho = 0.999, kMaxSpread = 1.5;

bool can_simulate(const Parameters& model) {
  return std::abs(model.rho) < kMaxRho && model.spread < kMaxSpread && std::abs(model.hidden_rho) < 0.9999;
}

Field simulate(const Parameters& columns, const Parameters& rows) {
  // Plain columns say nothing of the hidden fields in their direction.
  const double down = columns.spread > 0 ? columns.hidden_rho : rows.hidden_rho;
  const DoublyStochastic model{.rho = {columns.rho, rows.rho},
                               .spread = {columns.spread, rows.spread},
                               .hidden_rho = {down, rows.hidden_rho},
                               .seed = kSeed};
  return generate({kRows, kCols}, model, 1);
}

/// What one simulated field really has. With a slow hidden field it is far from what was asked.
Parameters realised(const Field& field, double hidden_rho) {
  const float* along = &field.rho[kRows * kCols];
  constexpr Index kStride = 13;
  Vector hidden(kRows * kCols / kStride);
  for (Index i = 0; i < std::ssize(hidden); ++i) {
    hidden[i] = std::atanh(std::clamp(along[i * kStride], -0.9999999F, 0.9999999F));
  }
  const double centre = mean_of(hidden);
  return {std::tanh(centre), hidden_rho, std::sqrt(mean_square(hidden, centre))};
}

}  // namespace

Fit without_row_bias(Fit rows, const Parameters& columns, const std::function<Fit(const Image&)>& fit_rows) {
  const Parameters seen = rows.parameters;
  Parameters model = seen;
  for (int round = 0; round < kMaxRounds && can_simulate(columns) && can_simulate(model); ++round) {
    const Field field = simulate(columns, model);
    const Fit fit = fit_rows(field.values);
    if (fit.plain || !fit.converged) break;
    const Parameters truth = realised(field, model.hidden_rho);
    const double spread = seen.spread * truth.spread / fit.parameters.spread;
    double change = std::abs(std::log(spread / std::exchange(model.spread, spread)));
    for (const auto rho : {&Parameters::rho, &Parameters::hidden_rho}) {
      const double next = std::atanh(seen.*rho) - std::atanh(fit.parameters.*rho) + std::atanh(truth.*rho);
      change = std::max(change, std::abs(next - std::atanh(model.*rho)));
      model.*rho = std::tanh(next);
    }
    if (change < kTolerance) {
      rows.parameters = model;
      if (rows.errors) rows.errors->spread *= model.spread / seen.spread;
      return rows;
    }
  }
  rows.report +=
      "; no simulated field has such rows, so the spread is that of single rows and may be too small";
  return rows;
}

}  // namespace dimtarget::fields
