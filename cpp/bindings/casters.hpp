#pragma once

// NumPy arrays pass as ImageView (no copy) and to and from Array (a copy in, none out).

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "dimtarget/image.hpp"

namespace py = pybind11;
using namespace py::literals;
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

namespace dimtarget::bindings {

/// Two axes of an array that `_arrays.as_pixels` has checked.
template <class... Pixel>
ImageView view_as_one_of(const py::array& array, int row_axis) {
  ImageView view;
  const auto attempt = [&]<class T>(const T* data) {
    if (array.dtype().normalized_num() != py::dtype::num_of<T>()) return false;
    view = {data, array.shape(row_axis), array.shape(row_axis + 1), array.strides(row_axis),
            array.strides(row_axis + 1)};
    return true;
  };
  if (!(attempt(static_cast<const Pixel*>(array.data())) || ...))
    throw py::type_error("unsupported pixel type");
  return view;
}

inline ImageView view_of(const py::array& array, int row_axis = 0) {
  return view_as_one_of<std::uint8_t, std::uint16_t, float, double, bool, std::int8_t, std::int16_t,
                        std::uint32_t, std::int32_t, std::uint64_t, std::int64_t>(array, row_axis);
}

}  // namespace dimtarget::bindings

namespace pybind11::detail {

template <>
struct type_caster<dimtarget::ImageView> {
  PYBIND11_TYPE_CASTER(dimtarget::ImageView, const_name("numpy.ndarray"));

  bool load(handle source, bool /*convert*/) {
    if (!isinstance<array>(source)) return false;
    const auto pixels = reinterpret_borrow<array>(source);
    if (pixels.ndim() != 2) return false;
    value = dimtarget::bindings::view_of(pixels);
    return true;
  }
};

template <class T>
struct type_caster<dimtarget::Array<T>> {
  using Array = dimtarget::Array<T>;
  PYBIND11_TYPE_CASTER(Array, const_name("numpy.ndarray"));

  bool load(handle source, bool /*convert*/) {
    const auto values = array_t<T, array::c_style | array::forcecast>::ensure(source);
    if (!values || values.ndim() == 0) return false;
    value = Array(dimtarget::Shape(values.shape(), values.shape() + values.ndim()));
    std::copy_n(values.data(), value.size(), value.data());
    return true;
  }

  static handle cast(Array source, return_value_policy /*policy*/, handle /*parent*/) {
    auto* kept = new Array(std::move(source));
    const capsule owner(kept, [](void* pointer) { delete static_cast<Array*>(pointer); });
    return array_t<T>(kept->shape().empty() ? dimtarget::Shape{0} : kept->shape(), kept->data(), owner)
        .release();
  }
};

}  // namespace pybind11::detail
