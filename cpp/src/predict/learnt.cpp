// What each adaptive predictor and threshold has learnt, as bytes.

#include "dimtarget/adaptive.hpp"
#include "dimtarget/threshold.hpp"
#include "model/archive.hpp"

namespace dimtarget {
namespace {

using namespace predictors;
using namespace thresholds;
using model::Archive;

// Each returns the name of its kind, so that no stage takes on what another has learnt.
// clang-format off
auto pass(Archive& /*unused*/, FixedOptions& /*unused*/) { return "Fixed"; }
auto pass(Archive& a, KnownCovarianceOptions& o) { return a(o.history), "KnownCovariance"; }
auto pass(Archive& a, TileOptions& o) { return a(o.moments), "TileLeastSquares"; }
auto pass(Archive& a, SegmentOptions& o) { return a(o.moments, o.labels), "PerSegment"; }
auto pass(Archive& a, PseudoGradientOptions& o) { return a(o.weights, o.power, o.pixels_seen), "PseudoGradient"; }
auto pass(Archive& a, DoublyStochasticOptions& o) { return a(o.rho), "DoublyStochastic"; }
auto pass(Archive& a, GaussianOptions& o) { return a(o.measured), "Gaussian"; }
auto pass(Archive& a, WindowedOptions& o) { return a(o.quantiles), "Windowed"; }
auto pass(Archive& a, OneLoopOptions& o) { return a(o.unit, o.level), "OneLoop"; }
auto pass(Archive& a, TwoLoopOptions& o) { return a(o.unit, o.median, o.factor), "TwoLoop"; }
// clang-format on

}  // namespace

template <class Interface, class Derived, class Settings>
std::string Resumable<Interface, Derived, Settings>::learnt() const {
  model::Writer writer(model::kMaxStateBytes);
  Archive archive(writer);
  Options options = options_;
  const std::string_view kind = pass(archive, options);
  return writer.seal(kind);
}

template <class Interface, class Derived, class Settings>
void Resumable<Interface, Derived, Settings>::relearn(std::string_view learnt) {
  const std::string kind = model::kind_of(Resumable::learnt(), model::kMaxStateBytes);
  model::Reader reader(learnt, kind, model::kMaxStateBytes);
  Archive archive(reader);
  Options options = options_;
  pass(archive, options);
  reader.finish();
  static_cast<Derived&>(*this) = Derived(std::move(options));
}

template class Resumable<Predictor, Fixed, FixedOptions>;
template class Resumable<Predictor, KnownCovariance, KnownCovarianceOptions>;
template class Resumable<Predictor, TileLeastSquares, TileOptions>;
template class Resumable<Predictor, PerSegment, SegmentOptions>;
template class Resumable<Predictor, PseudoGradient, PseudoGradientOptions>;
template class Resumable<Predictor, DoublyStochastic, DoublyStochasticOptions>;
template class Resumable<Threshold, Gaussian, GaussianOptions>;
template class Resumable<Threshold, Windowed, WindowedOptions>;
template class Resumable<Threshold, OneLoop, OneLoopOptions>;
template class Resumable<Threshold, TwoLoop, TwoLoopOptions>;

}  // namespace dimtarget
