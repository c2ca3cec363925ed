#include "groups/live_classifier.hpp"

#include "track/track_record.hpp"

namespace dimtarget::groups {
namespace {

/// Often while a verdict still changes fast. Every piece's end is among them.
bool is_renewal(Index rows, Index longest_piece) {
  return rows % longest_piece == 0 || rows % (rows <= 2 * kPieceRows ? kConfirmedRows : kPieceRows) == 0;
}

}  // namespace

void LiveClassifier::add(std::span<const Detection> rows) {
  const auto is_tracked = [](const Detection& row) { return row.track >= 0; };
  if (std::ranges::none_of(rows, is_tracked)) return;
  const std::vector<History> histories = histories_of(rows);
  for (const History& history : histories) {
    const Detection& row = *history.front();
    const auto known = tracks_.find(row.track);
    require(history.size() == 1 &&
                (known == tracks_.end() ||
                 known->second.recent[(known->second.rows - 1) % longest_piece()].frame < row.frame),
            "rows must come frame by frame, but track ", row.track, " is out of turn in frame ", row.frame);
  }
  for (const History& history : histories) {
    LiveTrack& track = tracks_[history.front()->track];
    if (track.rows == 0) track.latest = track.whole_pieces = Pool(std::ssize(classifier_.classes()));
    if (track.rows < longest_piece()) track.recent.emplace_back();
    track.recent[track.rows++ % longest_piece()] = *history.front();
    if (is_renewal(track.rows, longest_piece())) renew(track);
  }
}

History LiveClassifier::in_order(const LiveTrack& track) const {
  History history;
  for (Index i = track.rows - std::ssize(track.recent); i < track.rows; ++i)
    history.push_back(&track.recent[i % longest_piece()]);
  return history;
}

/// The last rows count as a piece, less the share that they have in common with the last whole one.
void LiveClassifier::renew(LiveTrack& track) const {
  const TrackClassifier::Model& model = classifier_.model();
  const double fresh = (track.rows - 1) % longest_piece() + 1;
  track.latest = track.whole_pieces;
  model.pool_piece(in_order(track), Shake({}, model.reference()), fresh / std::ssize(track.recent),
                   track.latest);
  if (fresh == longest_piece()) track.whole_pieces = track.latest;
}

void LiveClassifier::keep_only(std::span<const std::int64_t> sorted_ids) {
  std::erase_if(tracks_,
                [&](const auto& entry) { return !std::ranges::binary_search(sorted_ids, entry.first); });
}

Verdict LiveClassifier::judge(std::int64_t track) const {
  const auto found = tracks_.find(track);
  if (found == tracks_.end() || found->second.rows < kConfirmedRows) return {};
  const TrackClassifier::Model& model = classifier_.model();
  const Pool& pool = found->second.latest;
  std::vector<double> posterior(model.classes.size());
  weigh_logs(model.evidence({&pool, 1}).log_likelihood, model.prior, posterior);
  const Index best = argmax(posterior);
  if (is_unknown(model.unknown, posterior[best], model.novelty(pool)))
    return {.probability = posterior[best]};
  return {model.classes[best], posterior[best]};
}

void LiveClassifier::archive(model::Archive& archive) {
  std::vector<std::int64_t> ids;
  ids.reserve(tracks_.size());
  for (const auto& entry : tracks_) ids.push_back(entry.first);
  archive(ids);
  if (archive.is_reading()) tracks_.clear();
  for (const std::int64_t id : ids) {
    LiveTrack& track = tracks_[id];
    archive(track.recent, track.rows);
    for (Pool* pool : {&track.whole_pieces, &track.latest})
      pool->archive(archive, std::ssize(classifier_.classes()));
    model::expect(track.rows > 0 && track.rows < Index{1} << 53 &&
                      std::ssize(track.recent) == std::min(track.rows, longest_piece()),
                  "a track's rows do not fit the classifier's pieces");
    model::expect(histories_of(track.recent) == std::vector(1, in_order(track)),
                  "a track's rows are not in order");
  }
}

}  // namespace dimtarget::groups
