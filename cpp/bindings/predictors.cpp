#include "dimtarget/adaptive.hpp"
#include "field_records.hpp"
#include "resumable.hpp"

using namespace dimtarget::predictors;

DIMTARGET_RECORD(FixedOptions, weights);
DIMTARGET_RECORD(KnownCovarianceOptions, covariance, mean, history);
DIMTARGET_RECORD(TileOptions, radius, tile, memory, frozen, moments);
DIMTARGET_RECORD(SegmentOptions, radius, classes, centred, memory, moments, labels);
DIMTARGET_CHOICE(Rule, linear, sign);
DIMTARGET_RECORD(PseudoGradientOptions, radius, rule, step, decay, stable, paired, serpentine, weights, power,
                 pixels_seen);
DIMTARGET_CHOICE(Estimator, filter, map);
DIMTARGET_RECORD(DoublyStochasticOptions, estimator, prior, memory, rho);
DIMTARGET_CHOICE(Training, direct, recursive);
DIMTARGET_RECORD(ChannelOptions, target, margin, method, step, memory, weights, response, moments, power);

namespace dimtarget::bindings {

void bind_thresholds(py::module_& module);
void bind_theory(py::module_& module);

void bind_predictors(py::module_&& module) {
  bind_resumable<Fixed, Predictor>(module, "Fixed");
  bind_resumable<KnownCovariance, Predictor>(module, "KnownCovariance");
  bind_resumable<TileLeastSquares, Predictor>(module, "TileLeastSquares");
  bind_resumable<PerSegment, Predictor>(module, "PerSegment");
  bind_resumable<PseudoGradient, Predictor>(module, "PseudoGradient");
  bind_resumable<DoublyStochastic, Predictor>(module, "DoublyStochastic");
  bind_resumable<TrainingChannel>(module, "TrainingChannel")
      .def("update", &TrainingChannel::update, ReleaseGil())
      .def("deflection", &TrainingChannel::deflection);
  module.def("separable_covariance", separable_covariance);
  bind_thresholds(module);
  bind_theory(module);
}

}  // namespace dimtarget::bindings
