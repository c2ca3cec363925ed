#include "dimtarget/fields_scene.hpp"
#include "field_records.hpp"

using namespace dimtarget::fields;

DIMTARGET_RECORD(Autoregressive, rho, multiplicity, mean, variance, seed);
DIMTARGET_RECORD(DoublyStochastic, rho, spread, hidden_rho, mean, variance, mean_spread, gain_spread, seed);
DIMTARGET_RECORD(Field, values, rho, mean, gain);
DIMTARGET_RECORD(Sequence, values, rho);
DIMTARGET_CHOICE(Formation, flock, line, wedge);
DIMTARGET_RECORD(Target, amplitude, size, flicker, period, wander, sway, speed, position, velocity, label,
                 first_frame, last_frame);
DIMTARGET_RECORD(Group, members, formation, spacing, speed, position, velocity);
DIMTARGET_RECORD(SceneOptions, random_targets, targets, groups, level, clutter, horizon, background,
                 foreground, parallax, pan, jitter, rotation, zoom, noise, stripes, hot_pixels, hot_excess,
                 dead_pixels, seed);
DIMTARGET_RECORD(TruthRow, frame, row, col, height, width, track, label, group, amplitude);
DIMTARGET_RECORD(SceneFrame, image, truth, to_world);

namespace dimtarget::bindings {

void bind_identify(py::module_& module);

void bind_fields(py::module_&& module) {
  bind_identify(module);
  module.attr("AUTOREGRESSIVE") = Autoregressive{};
  module.attr("DOUBLY_STOCHASTIC") = DoublyStochastic{};
  module.attr("ADDITIVE") = Additive{};
  module.attr("TARGET") = Target{};
  module.attr("GROUP") = Group{};
  module.attr("SCENE") = SceneOptions{};

  module.def("autoregressive", py::overload_cast<const Shape&, const Autoregressive&, Threads>(generate),
             ReleaseGil());
  module.def("doubly_stochastic", py::overload_cast<const Shape&, const DoublyStochastic&, Threads>(generate),
             ReleaseGil());
  module.def("additive",
             py::overload_cast<Index, const Additive&, std::uint64_t, std::optional<double>>(generate),
             ReleaseGil());
  module.def("colour", colour, ReleaseGil());
  module.def("correlation", correlation, ReleaseGil());
  py::classh<AutoregressiveStream>(module, "AutoregressiveStream")
      .def(py::init<Shape, Autoregressive>())
      .def("next", &AutoregressiveStream::next, ReleaseGil());
  py::classh<DoublyStochasticStream>(module, "DoublyStochasticStream")
      .def(py::init<Shape, DoublyStochastic>())
      .def("next", &DoublyStochasticStream::next, ReleaseGil());
  py::classh<Scene>(module, "Scene")
      .def(py::init([](Index rows, Index cols, const SceneOptions& options, Threads threads) {
        const py::gil_scoped_release release;
        return Scene(rows, cols, options, threads);
      }))
      .def("next", &Scene::next, ReleaseGil())
      .def("defects", &Scene::defects);
}

}  // namespace dimtarget::bindings
