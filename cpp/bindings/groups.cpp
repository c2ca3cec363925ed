#include <pybind11/native_enum.h>

#include "casters.hpp"
#include "dimtarget/groups/recognize.hpp"

namespace dimtarget::bindings {
namespace {

using namespace groups;
using Reals = Array<double>;
using Indices = Array<Index>;
using Shares = std::vector<double>;
using std::optional;

void bind_evidence(py::module_& module) {
  py::class_<Measurements>(module, "Measurements").def(py::init<Reals, Shares, Shares>());
  py::class_<Evidence>(module, "Evidence")
      .def(py::init<Reals, Shares, Indices, Reals, Measurements>())
      .def_readonly("log_likelihood", &Evidence::log_likelihood)
      .def_readonly("training_prior", &Evidence::training_prior);
  py::class_<Prior>(module, "Prior").def(py::init<Shares, std::map<Index, Shares>>());
  py::class_<Grouping>(module, "Grouping").def(py::init<>()).def(py::init<Indices, Index>());
  py::class_<HeldOut>(module, "HeldOut").def(py::init<Evidence, Indices>());
  module.def("from_posteriors", from_posteriors, ReleaseGil());
  module.def("from_labels", from_labels, ReleaseGil());
  module.def("from_measurements", from_measurements, ReleaseGil());
  module.def("fit_temperature", fit_temperature, ReleaseGil());
  module.def("tempered", tempered, ReleaseGil());
}

void bind_composition(py::module_& module) {
  py::native_enum<Method>(module, "Method", "enum.Enum")
      .value("em", Method::em)
      .value("cc", Method::cc)
      .value("pcc", Method::pcc)
      .value("acc", Method::acc)
      .value("pacc", Method::pacc)
      .value("mean_matching", Method::mean_matching)
      .value("moment_matching", Method::moment_matching)
      .value("count_mean", Method::count_mean)
      .value("count_mode", Method::count_mode)
      .value("count_flat", Method::count_flat)
      .value("count_gaussian", Method::count_gaussian)
      .finalize();
  py::class_<Estimator>(module, "Estimator")
      .def(py::init<Method, optional<Reals>, optional<HeldOut>, int, bool, optional<double>>());
  py::class_<Composition>(module, "Composition")
      .def_readonly("shares", &Composition::shares)
      .def_readonly("raw", &Composition::raw)
      .def_readonly("variance", &Composition::variance);
  module.def("composition", composition, ReleaseGil());
}

void bind_counts(py::module_& module) {
  py::class_<CountTable>(module, "CountTable")
      .def(py::init<Indices, Reals>())
      .def_readonly("counts", &CountTable::counts)
      .def_readonly("weights", &CountTable::weights);
  module.def("arrivals", arrivals, ReleaseGil());
  module.def("counts_from_sum", counts_from_sum, ReleaseGil());
}

void bind_recognition(py::module_& module) {
  py::native_enum<Rule>(module, "Rule", "enum.Enum")
      .value("bayes", Rule::bayes)
      .value("leave_one_out", Rule::leave_one_out)
      .value("plug_in", Rule::plug_in)
      .value("soft_removal", Rule::soft_removal)
      .value("hard_removal", Rule::hard_removal)
      .finalize();
  py::class_<RecognitionOptions>(module, "RecognitionOptions")
      .def(py::init<Prior, optional<double>, optional<CountTable>, Rule, optional<Estimator>,
                    std::vector<Index>, optional<Reals>, Threads>());
  py::class_<Recognition>(module, "Recognition")
      .def_readonly("labels", &Recognition::labels)
      .def_readonly("risk", &Recognition::risk)
      .def_readonly("posterior", &Recognition::posterior)
      .def_readonly("type_posterior", &Recognition::type_posterior)
      .def_readonly("counts", &Recognition::counts)
      .def_readonly("composition", &Recognition::composition)
      .def_readonly("exact", &Recognition::exact)
      .def_readonly("log_evidence", &Recognition::log_evidence);
  module.def("recognize", recognize, ReleaseGil());
  module.def("possible_counts", possible_counts, ReleaseGil());
  module.def("fit_concentration", fit_concentration, ReleaseGil());
}

}  // namespace

void bind_track_classes(py::module_& module);

void bind_groups(py::module_&& module) {
  bind_evidence(module);
  bind_composition(module);
  bind_counts(module);
  bind_recognition(module);
  bind_track_classes(module);
}

}  // namespace dimtarget::bindings
