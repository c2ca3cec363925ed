#include "dimtarget/fields_identify.hpp"
#include "field_records.hpp"

using namespace dimtarget::fields;

DIMTARGET_RECORD(Posterior, rho, variance);
DIMTARGET_RECORD(Filtered, rho, error, variance, deviance);
DIMTARGET_RECORD(MapOptions, rounds, innovation_variance, max_iterations, preconditioned);
DIMTARGET_RECORD(CorrelationMaps, rho, iterations, converged);
DIMTARGET_RECORD(FilteredImage, rho, error, variance);
DIMTARGET_CHOICE(Method, likelihood, em, published, published_sign);
DIMTARGET_CHOICE(Family, best, tanh, additive);
DIMTARGET_RECORD(IdentifyOptions, method, family, known, start, max_iterations);
DIMTARGET_RECORD(Parameters, rho, hidden_rho, spread, variance);
DIMTARGET_RECORD(Fit, parameters, errors, mean, family, additive, deviance, plain, converged, trace, report);

namespace dimtarget::bindings {
namespace {

/// Lets a function of a span read a NumPy array in place.
template <class Result, class... Rest>
auto on_samples(Result (*function)(std::span<const double>, Rest...)) {
  return [function](const py::array_t<double, py::array::c_style | py::array::forcecast>& samples,
                    Rest... rest) {
    const std::span<const double> view(samples.data(), samples.size());
    const py::gil_scoped_release release;
    return function(view, rest...);
  };
}

}  // namespace

void bind_identify(py::module_& module) {
  module.attr("PRIOR") = Prior{};
  module.attr("MAP") = MapOptions{};
  module.attr("IDENTIFY") = IdentifyOptions{};
  module.def("posterior", on_samples(posterior));
  module.def("kalman", on_samples(kalman));
  module.def("identify", on_samples(identify));
  module.def("identify_axis", py::overload_cast<const Array<double>&, int, const IdentifyOptions&>(identify),
             ReleaseGil());
  module.def("to_tanh", to_tanh);
  module.def("correlation_maps", correlation_maps, ReleaseGil());
  module.def("kalman_image", py::overload_cast<const Image&, const Prior&>(kalman), ReleaseGil());
  module.def("segment", segment, ReleaseGil());
}

}  // namespace dimtarget::bindings
