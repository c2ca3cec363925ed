#pragma once

#include <map>

#include "groups/track_model.hpp"

namespace dimtarget::groups {

/// Classifies each track alone while its stream runs. A track keeps the rows of one piece, at most 128, and
/// the pooled scores of the pieces before. Its verdict is renewed at every 8th row, and at every 32nd from
/// the 64th on.
class LiveClassifier {
 public:
  explicit LiveClassifier(TrackClassifier classifier) : classifier_(std::move(classifier)) {}

  /// One frame's rows. Frames must rise; rows without a track are ignored. If it throws, nothing has changed.
  void add(std::span<const Detection> rows);

  /// Forgets all other tracks.
  void keep_only(std::span<const std::int64_t> sorted_ids);

  /// kUnknown with a probability of 0 until the track has kConfirmedRows rows.
  Verdict judge(std::int64_t track) const;

  /// The tracks' state, without the classifier.
  void archive(model::Archive& archive);

 private:
  struct LiveTrack {
    std::vector<Detection> recent;  // a ring: row number i is at i % the longest piece
    Index rows = 0;
    Pool whole_pieces;
    Pool latest;  // those, and the piece that ended at the last renewal
  };

  Index longest_piece() const { return classifier_.model().pieces.back().rows; }
  History in_order(const LiveTrack& track) const;
  void renew(LiveTrack& track) const;

  TrackClassifier classifier_;
  std::map<std::int64_t, LiveTrack> tracks_;
};

}  // namespace dimtarget::groups
