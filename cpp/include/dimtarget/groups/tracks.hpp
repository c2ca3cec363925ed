#pragma once

// What a stream's rows say of each track: how it looks and moves, and which others it travels with.
// Rows come from one stream of flat frames, in any order. Tracks count as in summarise_tracks.

#include <span>
#include <string>

#include "dimtarget/groups/evidence.hpp"
#include "dimtarget/tracks.hpp"

namespace dimtarget::groups {

/// A track with fewer rows is unconfirmed: it has no features, no class and no group.
inline constexpr Index kConfirmedRows = 8;

/// track_features cuts a track into equal pieces of at most so many rows, so that no feature depends on its
/// length.
inline constexpr Index kPieceRows = 32;

struct TrackFeatures {
  Array<float> values;  ///< (pieces, features)
  Array<Index> track;   ///< (pieces): the id of the track, rising
};

std::vector<std::string> track_feature_names();

TrackFeatures track_features(std::span<const Detection> rows);

/// Two tracks are linked if they are neighbours for half of the time that they share, and keep their places
/// relative to each other. A group is all that links join. The camera's shifts cancel.
struct LinkOptions {
  double distance = 40;  ///< the farthest that a neighbour can be, in pixels
  double speed = 0.5;    ///< the fastest that linked tracks can drift apart or together, in pixels a frame
};

/// The group of each track, numbered by first member; -1 if unconfirmed. A lone track is a group of one.
Array<Index> group_tracks(std::span<const Detection> rows, const LinkOptions& options = {});

/// Such as "five birds and one drone", with the most numerous class first.
std::string in_words(std::span<const Index> counts, std::span<const std::string> classes);

}  // namespace dimtarget::groups
