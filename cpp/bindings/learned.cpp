#include "casters.hpp"
#include "dimtarget/learned_predictors.hpp"
#include "dimtarget/model.hpp"
#include "saved.hpp"

namespace dimtarget::bindings {
namespace {

using namespace filters;

void bind_features(py::module_& module) {
  py::enum_<Bank>(module, "Bank")
      .value("centred", Bank::centred)
      .value("haar", Bank::haar)
      .value("ring", Bank::ring);
  py::class_<FeatureSet>(module, "FeatureSet")
      .def(py::init<Bank, std::vector<int>>())
      .def_readonly("bank", &FeatureSet::bank)
      .def_readonly("indices", &FeatureSet::indices);
  module.def("feature_names", feature_names);
  module.def("features", features, ReleaseGil());
  module.attr("DEFAULT_SAMPLES") = Examples::kDefaultCapacity;
  py::class_<Examples>(module, "Examples")
      .def(py::init<FeatureSet, Index>())
      .def("add", &Examples::add, ReleaseGil());
}

void bind_filters(py::module_& module) {
  py::enum_<Stopping>(module, "Stopping")
      .value("blocks", Stopping::blocks)
      .value("interval", Stopping::interval)
      .value("none", Stopping::none);
  using std::optional;
  py::class_<LearnOptions>(module, "LearnOptions")
      .def(py::init<optional<double>, Stopping, optional<int>, optional<int>, optional<int>, optional<Index>,
                    optional<double>, optional<double>, Threads>(),
           py::kw_only(), "budget"_a = py::none(), "stopping"_a = LearnOptions{}.stopping, "trees"_a,
           "leaves"_a, "max_depth"_a = py::none(), "min_samples"_a, "ridge"_a, "rate"_a = py::none(),
           "threads"_a);
  saved(py::class_<LearnedFilter>(module, "LearnedFilter"))
      .def("__call__", &LearnedFilter::operator(), ReleaseGil())
      .def("features", &LearnedFilter::features)
      .def("leaves", &LearnedFilter::leaves)
      .def("cost", &LearnedFilter::cost);
  py::class_<Trial>(module, "Trial")
      .def_readonly("step", &Trial::step)
      .def_readonly("error", &Trial::error)
      .def_readonly("cost", &Trial::cost)
      .def_readonly("kept", &Trial::kept)
      .def_readonly("evidence", &Trial::evidence);
  py::class_<Report>(module, "Report")
      .def_readonly("samples", &Report::samples)
      .def_readonly("error", &Report::error)
      .def_readonly("features", &Report::features)
      .def_readonly("restored", &Report::restored)
      .def_readonly("depths", &Report::depths)
      .def_readonly("stages", &Report::stages);
  py::class_<Learned>(module, "Learned")
      .def_readonly("filter", &Learned::filter)
      .def_readonly("report", &Learned::report);
  module.def("learn", learn, ReleaseGil());
  module.def("paired_t", [](const std::vector<double>& differences) { return paired_t(differences); });
  module.def("splits_to_separate", splits_to_separate);
}

void bind_clutter_predictors(py::module_& module) {
  const UniformPredictor::Options uniform;
  module.attr("UNIFORM_SIZE") = uniform.size;
  module.attr("UNIFORM_HOLE") = uniform.hole;
  py::classh<UniformPredictor, Predictor>(module, "UniformPredictor").def(py::init([](int size, int hole) {
    return UniformPredictor({size, hole});
  }));
  saved(py::classh<TreePredictor, Predictor>(module, "TreePredictor"))
      .def_static("train", &TreePredictor::train, ReleaseGil());
  py::class_<RbfOptions>(module, "RbfOptions")
      .def(py::init<int, double, double, double>(), py::kw_only(), "units"_a, "spread"_a, "ridge"_a, "goal"_a)
      .def_readonly("units", &RbfOptions::units)
      .def_readonly("spread", &RbfOptions::spread)
      .def_readonly("ridge", &RbfOptions::ridge)
      .def_readonly("goal", &RbfOptions::goal);
  module.attr("RBF_DEFAULTS") = RbfOptions{};
  py::class_<RbfNetwork>(module, "RbfNetwork")
      .def_static("fit", &RbfNetwork::fit, ReleaseGil())
      .def("__call__", &RbfNetwork::operator(), ReleaseGil());
  module.attr("RBF_SAMPLES") = RbfPredictor::kDefaultSamples;
  saved(py::classh<RbfPredictor, Predictor>(module, "RbfPredictor"))
      .def_static("train", &RbfPredictor::train, ReleaseGil())
      .def("units", &RbfPredictor::units);
}

}  // namespace

void bind_learned(py::module_&& module) {
  module.attr("MAX_MODEL_BYTES") = model::kMaxBytes;
  module.def("model_kind", [](std::string_view bytes) { return model::kind_of(bytes); }, ReleaseGil());
  bind_features(module);
  bind_filters(module);
  bind_clutter_predictors(module);
}

}  // namespace dimtarget::bindings
