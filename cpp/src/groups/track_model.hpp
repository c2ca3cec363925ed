#pragma once

#include "dimtarget/groups/track_classifier.hpp"
#include "groups/discriminant.hpp"
#include "groups/track_features.hpp"
#include "model/archive.hpp"
#include "trees/classifier.hpp"

namespace dimtarget::groups {

inline constexpr Index kMaxTrackClasses = 64;
inline constexpr Index kMaxNameBytes = 200;

/// Longer pieces tell more, but their features follow other laws, so each length has its own models.
inline constexpr std::array<Index, 4> kPieceLengths{16, 32, 64, 128};

/// What judges the pieces of up to `rows` rows.
struct PieceModel {
  Index rows = kPieceRows;
  std::optional<Discriminant> gaussians{};  ///< none in version 1
  std::optional<trees::Classifier> trees{};
};

/// The weights of the two models' log-likelihoods.
struct Blend {
  double gaussians = 0, trees = 1;
};

/// What the pieces of one track have said so far.
class Pool {
 public:
  explicit Pool(Index classes = 0) : gaussians_(classes), trees_(classes) {}

  /// `share` is below 1 for a piece that overlaps an earlier one.
  void add(const PieceModel& model, const float* features, double share = 1);

  /// Before the temperature. Zeros if there is no piece.
  void log_likelihood(Blend blend, Row result) const;

  /// The pieces' mean distance from their nearest class.
  double distance() const { return pieces_ > 0 ? distance_ / pieces_ : 0; }

  void archive(model::Archive& archive, Index classes);

 private:
  std::vector<double> gaussians_, trees_;
  double distance_ = 0, pieces_ = 0;
};

/// The first of the models, which come by rising length, that takes so many rows.
const PieceModel& model_for(std::span<const PieceModel> models, Index rows);

struct TrackClassifier::Model {
  std::vector<std::string> classes;
  Array<Index> confusion;
  std::vector<double> prior{};
  double temperature = 1;
  std::optional<double> concentration{};
  LinkOptions links{};
  FeatureVersion version = FeatureVersion::v2;
  bool needs_extents = false;
  Blend blend{};
  double usual_distance = 1;  ///< that of a novelty of 1
  UnknownRule unknown{};
  std::vector<PieceModel> pieces{};

  Reference reference() const { return version == FeatureVersion::v1 ? Reference::sensor : Reference::scene; }

  /// By rising track id.
  std::vector<Pool> pool_tracks(std::span<const Detection> rows) const;
  void pool_piece(Rows piece, const Shake& shake, double share, Pool& pool) const;

  Evidence evidence(std::span<const Pool> tracks) const;
  double novelty(const Pool& track) const { return track.distance() / usual_distance; }
};

void check(const UnknownRule& rule);

inline bool is_unknown(const UnknownRule& rule, double probability, double novelty) {
  return probability < rule.least_probability || novelty > rule.most_novelty;
}

}  // namespace dimtarget::groups
