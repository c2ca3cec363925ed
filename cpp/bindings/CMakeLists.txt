find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE dimtarget)
target_compile_definitions(_core PRIVATE DIMTARGET_VERSION="${PROJECT_VERSION}")
# The bindings hold no logic, and compile in half the time.
target_compile_options(_core PRIVATE -O1)
install(TARGETS _core DESTINATION dimtarget COMPONENT python)

if(NOT SKBUILD) # so that PYTHONPATH=python runs the working tree
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/dimtarget)
endif()
