#pragma once

#include "detect/match_stage.hpp"
#include "objects/objects.hpp"

namespace dimtarget {

/// Whether the frame has nothing to search, with the reason in `summary`. Counts its valid pixels there too.
bool is_blank(const Pyramid& frame, Summary& summary);

/// The search of one channel: a frame, its change from the scene, an anomaly map or a slice. It keeps its
/// buffers, and what the user's stages learn, for the channel's next image.
class Engine {
 public:
  /// What a stream adds to the search of an image.
  struct Streaming {
    std::vector<HeightMap>* maps = nullptr;  ///< to fill, with one map for each sign
    const Counts* counts = nullptr;          ///< of the frames, if the image is their change
    double reported_score = 0;               ///< lower ones only support other evidence
  };

  /// The whole search of a still image.
  Result detect(const Channel& channel, const SearchPlan& plan, Budget budget);

  /// The peaks of `image` that score `least_score` or more. Sets what `summary` says of the background.
  Candidates search(const Pyramid& image, const SearchPlan& plan, double least_score, Summary& summary,
                    const std::optional<Streaming>& streaming = {});

  /// Makes `image` the last one, to measure in, without searching it.
  void look_at(const Pyramid& image, Threads threads);

  // Of the last image, which must still exist.
  const Pyramid& measurable() const { return *measurable_; }  ///< without the sensor's patterns
  const NoiseMap& noise() const { return noise_; }

  /// Passes what it keeps for the next image. Stages that it reads start as copies of the plan's.
  void archive(model::Archive& archive, const SearchPlan& plan);

 private:
  Result detect_in_pieces(const Channel& strip, const SearchPlan& plan, Budget budget);
  void map_noise(const Pyramid& image, const SearchPlan& plan, const std::optional<Streaming>& streaming);
  Candidates find_blobs(const SearchPlan& plan, LeastScores least, Summary& summary) const;
  void review_each_sign(const SearchPlan& plan, Candidates& peaks) const;

  Pyramid still_, even_, standard_;
  const Pyramid* measurable_ = nullptr;
  NoiseMap noise_;
  std::vector<MatchStage> matches_;
};

}  // namespace dimtarget
