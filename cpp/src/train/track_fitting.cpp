#include "dimtarget/track_fitting.hpp"

#include "stream/stream.hpp"
#include "track/track_model.hpp"

namespace dimtarget {

TrackSampler::TrackSampler(Options options) : stream_(std::make_shared<Stream>(std::move(options))) {}

TrackSampler::Samples TrackSampler::push(const Frame& frame) {
  Samples samples;
  std::vector<std::array<float, TrackModel::kTraits>> traits;
  stream_->push(frame, {}, [&](const Sighting& sighting, const Follower& follower) {
    samples.rows.emplace_back(sighting.row).track = follower.serial;
    samples.noise_shares.push_back(follower.evidence.noise_share());
    traits.push_back(std::bit_cast<std::array<float, TrackModel::kTraits>>(follower.evidence.traits()));
  });
  samples.traits = Array<float>({std::ssize(traits), TrackModel::kTraits});
  for (Index i = 0; i < std::ssize(traits); ++i) std::ranges::copy(traits[i], samples.traits.row(i));
  return samples;
}

struct TrackTrees::Trees : trees::Classifier {};

TrackTrees::TrackTrees(const Array<float>& traits, const std::vector<int>& is_target,
                       const std::vector<float>& weights, int trees, int leaves) {
  require(traits.cols() == TrackModel::kTraits, "a track has ", TrackModel::kTraits, " traits, not ",
          traits.cols());
  const trees::ClassifierOptions options{
      .rounds = trees, .grow = {.leaves = leaves, .rate = 0.06}, .ridge = 5, .subsample = 0.5};
  trees_ = std::make_shared<Trees>(Trees{trees::Classifier::train({traits, is_target, weights}, options)});
}

std::vector<float> TrackTrees::log_odds(const Array<float>& traits) const {
  const Array<float> odds = trees_->scores(traits);
  return {odds.begin(), odds.end()};
}

std::string TrackTrees::to_bytes(const Curve& of_tracks, const Curve& of_rows) const {
  const TrackModel model{*trees_, {of_tracks.first, of_tracks.second}, {of_rows.first, of_rows.second}};
  require(model.of_tracks.rises() && model.of_rows.rises(), "the curves must rise");
  return model.to_bytes();
}

}  // namespace dimtarget
