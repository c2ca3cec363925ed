#include "stream/alarms.hpp"

namespace dimtarget {

void Alarms::update(const std::vector<Track>& tracks) {
  raised_.clear();
  std::map<std::int64_t, Track> open;
  for (const Track& track : tracks) {
    if (!track.confirmed) continue;
    const auto known = open_.extract(track.track);
    if (!known) raised_.push_back(track);
    open[track.track] = known && known.mapped().last_frame == track.last_frame ? known.mapped() : track;
  }
  ended_.clear();
  for (const auto& [id, track] : open_) ended_.push_back(track);
  open_ = std::move(open);
}

}  // namespace dimtarget
