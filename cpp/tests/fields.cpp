#include <doctest/doctest.h>

#include <cmath>
#include <stdexcept>

#include "dimtarget/adaptive.hpp"
#include "dimtarget/correlate.hpp"
#include "dimtarget/fields_identify.hpp"
#include "dimtarget/fields_scene.hpp"
#include "dimtarget/theory.hpp"
#include "dimtarget/threshold.hpp"

using namespace dimtarget;

TEST_CASE("a sequence gives its model back") {
  const fields::Field field = fields::generate({50'000}, fields::DoublyStochastic{.hidden_rho = {0.9}});
  const fields::Fit fit = fields::identify(std::vector<double>(field.values.begin(), field.values.end()));
  CHECK(fit.converged);
  CHECK(std::abs(fit.parameters.hidden_rho - 0.9) < 3 * fit.errors.value_or(fields::Parameters{}).hidden_rho);
  CHECK_THROWS_AS(fields::generate({8}, fields::Autoregressive{.rho = {1}}), std::invalid_argument);
}

TEST_CASE("a predictor, its training channel and a threshold find a simulated target") {
  fields::Scene scene(128, 160, {.random_targets = 0, .targets = {{.speed = 0, .position = {{40, 70}}}}});
  predictors::PseudoGradient predictor;
  predictors::TrainingChannel channel({.target = Image({3, 3}, 1)});
  thresholds::Windowed threshold({.hole = 7, .tail = thresholds::Tail::student});
  for (int frame = 0; frame < 3; ++frame) {
    const Image image = scene.next().image;
    const Image weights = channel.update(predictor, image);
    const Image statistic = filters::correlate(predictor.residual(image, {}), weights);
    const Decision decision = threshold.decide(statistic, 1e-6);
    CHECK(statistic(40, 70) >= decision.level(40, 70));
    CHECK(decision.score(statistic(40, 70), 40, 70) > 6);
    CHECK(statistic(20, 20) < decision.level(20, 20));
  }
}

TEST_CASE("a point's deflection is the root of the precision's diagonal") {
  const theory::Deflections d = theory::deflections(Array<double>({1, 1}, 1), {.rho = {0.9}});
  CHECK(d.optimal == doctest::Approx(1.81 / 0.19));
  CHECK(d.baseline == doctest::Approx(1));
}
