#pragma once

#include "casters.hpp"

namespace dimtarget::bindings {

template <class Row>
py::array_t<Row> table_of(const std::vector<Row>& rows) {
  return py::array_t<Row>(std::ssize(rows), rows.data());
}

}  // namespace dimtarget::bindings
