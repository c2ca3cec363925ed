cmake_minimum_required(VERSION 3.21)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(dimtarget VERSION ${version} LANGUAGES CXX)

option(DIMTARGET_PYTHON "Build the Python extension" OFF)
option(DIMTARGET_TESTS "Build the C++ tests, which need doctest" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -fno-math-errno)

find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
set(kernel_sources ${sources})
list(FILTER kernel_sources INCLUDE REGEX "kernels\\.cpp$")
list(REMOVE_ITEM sources ${kernel_sources})

add_library(dimtarget STATIC ${sources})
add_library(dimtarget::dimtarget ALIAS dimtarget)
target_compile_features(dimtarget PUBLIC cxx_std_20)
target_include_directories(dimtarget
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  PRIVATE cpp/src)
target_link_libraries(dimtarget PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)

# The shipped models are compiled in, as string literals.
function(embed_model name source)
  set(model ${PROJECT_SOURCE_DIR}/python/dimtarget/models/${name}.dtm)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${model})
  file(READ ${model} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "\"@bytes@\"\n" @ONLY)
  set_property(SOURCE ${source} PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
endfunction()

embed_model(infrared cpp/src/score/shipped_model.cpp)
embed_model(tracks cpp/src/track/track_model.cpp)

# Each *kernels.cpp is compiled once for each instruction set; see cpp/src/simd/dispatch.hpp.
function(add_kernels isa)
  add_library(dimtarget_${isa} OBJECT ${kernel_sources})
  target_include_directories(dimtarget_${isa} PRIVATE cpp/include cpp/src)
  target_compile_definitions(dimtarget_${isa} PRIVATE DIMTARGET_ISA=${isa})
  # Always optimised: a function left out of line could be linked into code for an older CPU.
  target_compile_options(dimtarget_${isa} PRIVATE -O3 -ffp-contract=fast -fno-trapping-math ${ARGN})
  target_sources(dimtarget PRIVATE $<TARGET_OBJECTS:dimtarget_${isa}>)
endfunction()

add_kernels(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" DIMTARGET_X86)
if(DIMTARGET_X86)
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()

include(cmake/install.cmake)
if(DIMTARGET_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
if(DIMTARGET_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
endif()
