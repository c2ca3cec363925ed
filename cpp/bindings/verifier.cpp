#include "dimtarget/verifier.hpp"

#include "saved.hpp"

namespace dimtarget::bindings {
namespace {

using Boxes = std::vector<std::array<double, 4>>;

std::vector<TruthBox> truth_of(const Boxes& boxes) {
  std::vector<TruthBox> truth;
  for (const auto& [row, col, height, width] : boxes) truth.push_back({row, col, height, width});
  return truth;
}

}  // namespace

void bind_verifier(py::module_& module) {
  saved(py::class_<Verifier, std::shared_ptr<Verifier>>(module, "Verifier"))
      .def_static("shipped", &Verifier::shipped);
  py::class_<VerifierOptions>(module, "VerifierOptions")
      .def(py::init())
      .def_readwrite("start", &VerifierOptions::start)
      .def_readwrite("polarity", &VerifierOptions::polarity)
      .def_readwrite("trees", &VerifierOptions::trees)
      .def_readwrite("leaves", &VerifierOptions::leaves)
      .def_readwrite("threads", &VerifierOptions::threads);
  py::class_<TrainedVerifier>(module, "TrainedVerifier")
      .def_property_readonly("verifier", [](const TrainedVerifier& trained) { return trained.verifier; })
      .def_property_readonly("report", [](const TrainedVerifier& trained) {
        const VerifierReport& report = trained.report;
        return py::dict("frames"_a = report.frames, "targets"_a = report.targets,
                        "false_per_frame"_a = VerifierReport::kFalsePerFrame,
                        "pd_before"_a = report.pd_before, "pd_after"_a = report.pd_after,
                        "pd_limit"_a = report.pd_limit);
      });
  py::class_<VerifierTrainer>(module, "VerifierTrainer")
      .def(py::init<VerifierOptions>())
      .def(
          "add",
          [](VerifierTrainer& trainer, const ImageView& image, const Boxes& boxes) {
            trainer.add(image, truth_of(boxes));
          },
          ReleaseGil())
      .def(
          "add_variant",
          [](VerifierTrainer& trainer, const ImageView& image, const Boxes& boxes, double weight) {
            trainer.add_variant(image, truth_of(boxes), weight);
          },
          ReleaseGil())
      .def("fit", &VerifierTrainer::fit, ReleaseGil());
}

}  // namespace dimtarget::bindings
