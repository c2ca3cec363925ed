#pragma once

#include <map>

#include "track/track_record.hpp"

namespace dimtarget {

/// Tells each confirmed track once when it begins to be so, and once when it ends.
class Alarms {
 public:
  /// Takes the live tracks after a frame.
  void update(const std::vector<Track>& tracks);

  const std::vector<Track>& raised() const { return raised_; }
  const std::vector<Track>& ended() const { return ended_; }

  void archive(model::Archive& archive) { archive(open_, raised_, ended_); }

 private:
  std::map<std::int64_t, Track> open_;  // as they were when last seen
  std::vector<Track> raised_, ended_;
};

}  // namespace dimtarget
