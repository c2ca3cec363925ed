#include "track/track_record.hpp"

#include <map>

#include "image/require.hpp"

namespace dimtarget {

void record(Track& track, const Detection& row) {
  if (track.count++ == 0) track.first_frame = row.frame;
  track.track = row.track;
  track.last_frame = row.frame;
  track.plane = row.plane, track.row = row.row, track.col = row.col;
  track.score = std::max(track.score, row.score);
  track.track_score = std::max(track.track_score, row.track_score);
  track.confirmed |= (row.flags & kConfirmed) != 0;
  track.amplitude += (row.amplitude - track.amplitude) / track.count;
  track.size += (row.size - track.size) / track.count;
}

void archive_fields(model::Archive& archive, Track& t) {
  archive(t.track, t.first_frame, t.last_frame, t.count, t.plane, t.row, t.col, t.plane_velocity,
          t.row_velocity, t.col_velocity, t.score, t.amplitude, t.size, t.track_score, t.confirmed);
}

void archive_fields(model::Archive& archive, Detection& d) {
  archive(d.frame, d.plane, d.row, d.col, d.score, d.amplitude, d.flux, d.size, d.position_error, d.track,
          d.flags, d.track_score, d.pan_row, d.pan_col, d.length, d.width, d.angle);
}

std::vector<Track> summarise_tracks(std::span<const Detection> rows, std::span<const double> times) {
  std::map<std::int64_t, std::vector<const Detection*>> by_track;
  for (const Detection& row : rows) {
    require(times.empty() || (row.frame >= 0 && row.frame < std::ssize(times)), "there are ", times.size(),
            " times, but a row of frame ", row.frame);
    if (row.track >= 0) by_track[row.track].push_back(&row);
  }
  const auto time = [&](const Detection* row) {
    return times.empty() ? static_cast<double>(row->frame) : times[row->frame];
  };
  std::vector<Track> tracks;
  for (auto& [id, members] : by_track) {
    std::ranges::stable_sort(members, {}, &Detection::frame);
    Track& track = tracks.emplace_back();
    double middle = 0, spread = 0;
    for (const Detection* row : members) {
      record(track, *row);
      middle += (time(row) - middle) / track.count;
    }
    for (const Detection* row : members) spread += (time(row) - middle) * (time(row) - middle);
    for (const Detection* row : members) {
      const double weight = spread > 0 ? (time(row) - middle) / spread : 0;
      track.plane_velocity += weight * (row->plane - track.plane);
      track.row_velocity += weight * (row->row - row->pan_row - (track.row - members.back()->pan_row));
      track.col_velocity += weight * (row->col - row->pan_col - (track.col - members.back()->pan_col));
    }
  }
  return tracks;
}

}  // namespace dimtarget
