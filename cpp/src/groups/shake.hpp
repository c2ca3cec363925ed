#pragma once

#include <unordered_map>

#include "groups/histories.hpp"

namespace dimtarget::groups {

/// The camera's shake, seen as what simultaneous tracks' departures from their courses have in common.
/// Left in, it would make all of them look erratic, and so mislead a whole group at once.
class Shake {
 public:
  explicit Shake(std::span<const History> histories);

  Position steadied(const Detection& row) const;

 private:
  std::unordered_map<std::int64_t, Position> by_frame_;
};

}  // namespace dimtarget::groups
