#include <pybind11/pybind11.h>

namespace dimtarget::bindings {

// One file and one submodule for each area.
void bind_image(pybind11::module_&& module);
void bind_detect(pybind11::module_&& module);
void bind_fields(pybind11::module_&& module);
void bind_predictors(pybind11::module_&& module);
void bind_learned(pybind11::module_&& module);
void bind_groups(pybind11::module_&& module);

PYBIND11_MODULE(_core, module) {
  module.attr("__version__") = DIMTARGET_VERSION;
  bind_image(module.def_submodule("image"));
  bind_fields(module.def_submodule("fields"));
  bind_predictors(module.def_submodule("predictors"));
  bind_learned(module.def_submodule("learned"));
  bind_detect(module.def_submodule("detect"));
  bind_groups(module.def_submodule("groups"));
}

}  // namespace dimtarget::bindings
