#include "track/track_model.hpp"

#include "image/curves.hpp"

namespace dimtarget {
namespace {

constexpr std::string_view kKind = "track scores";
constexpr double kKept = 0.5, kMostGained = 4;

}  // namespace

const TrackModel& TrackModel::shipped() {
  static constexpr char kBytes[] =  // NOLINT(*-avoid-c-arrays)
#include "tracks.inc"
      ;
  static const TrackModel model = from_bytes({kBytes, sizeof kBytes - 1});
  return model;
}

TrackModel TrackModel::from_bytes(std::string_view bytes) {
  model::Reader reader(bytes, kKind);
  TrackModel model{trees::Classifier::read(reader), {}, {}};
  for (RateCurve* curve : {&model.of_tracks, &model.of_rows})
    *curve = {reader.get_list<double>(), reader.get_list<double>()};
  model::expect(model.trees.features() == kTraits, "its trees were grown on other traits");
  reader.finish();
  return model;
}

std::string TrackModel::to_bytes() const {
  model::Writer writer;
  trees.write(writer);
  for (const RateCurve* curve : {&of_tracks, &of_rows}) {
    writer.put_list<double>(curve->values);
    writer.put_list<double>(curve->scores);
  }
  return writer.seal(kKind);
}

TrackModel::Scores TrackModel::judge(const Evidence& evidence, const Detection& latest) const {
  const double own = latest.score, in_clutter = 1 - ramp(evidence.noise_share(), 0.3f, 0.8f);
  Scores scores{evidence.in_noise(), own};
  if (in_clutter == 0) return scores;
  const double log_odds = trees.score(std::bit_cast<std::array<float, kTraits>>(evidence.traits()).data());
  // The trees have seen no row below kLeastFollowed. False tracks are no more common than false rows.
  const double unaided = std::min(own, kLeastFollowed);
  const bool weak = evidence.traits().best_score < kLeastFollowed;
  scores.track =
      std::lerp(scores.track, weak ? unaided : std::max(of_tracks.score_at(log_odds), unaided), in_clutter);
  if (own < kLeastFollowed) return scores;

  // The trees know few cameras, so a row that is clear by itself stays so.
  const double lowest = std::lerp(kLeastFollowed, own, kKept),
               highest = latest.flags & kSpike ? own : own + kMostGained;
  scores.row = std::lerp(own, std::clamp(of_rows.score_at(own + log_odds), lowest, highest), in_clutter);
  return scores;
}

}  // namespace dimtarget
