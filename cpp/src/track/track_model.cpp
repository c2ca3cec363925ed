#include "track/track_model.hpp"

namespace dimtarget {
namespace {

constexpr std::string_view kKind = "track scores";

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

float TrackModel::log_odds(const TrackTraits& traits) const {
  return trees.score(std::bit_cast<std::array<float, kTraits>>(traits).data());
}

}  // namespace dimtarget
