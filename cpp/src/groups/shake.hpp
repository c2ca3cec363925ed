#pragma once

#include <unordered_map>

#include "groups/histories.hpp"

namespace dimtarget::groups {

/// What positions are relative to.
enum class Reference { sensor, scene };

/// The camera's shake, seen as what simultaneous tracks' departures from their courses have in common.
/// Left in, it would make all of them look erratic, and so mislead a whole group at once.
class Shake {
 public:
  Shake() = default;

  /// In the scene, it is what the rows' pan has left of the shake.
  Shake(std::span<const History> histories, Reference reference);

  Position steadied(const Detection& row) const;

 private:
  Position place_of(const Detection& row) const;

  Reference reference_ = Reference::scene;
  std::unordered_map<std::int64_t, Position> by_frame_;
};

}  // namespace dimtarget::groups
