#include "groups/track_model.hpp"

namespace dimtarget::groups {
namespace {

// The pieces of a track share its range and background. With this correlation between their errors, n pieces
// are worth n / (1 + (n - 1) correlation) independent ones.
constexpr double kPieceCorrelation = 0.5;

// Far beyond any trained score. It keeps the sums of a damaged file finite.
constexpr double kLargestScore = 1e4;

double bounded(double score) { return std::clamp(score, -kLargestScore, kLargestScore); }

}  // namespace

void Pool::add(const PieceModel& model, const float* features, double share) {
  pieces_ += share;
  if (model.gaussians) {
    std::vector<double> logs(gaussians_.size());
    distance_ += share * model.gaussians->judge(features, logs);
    const double best = std::ranges::max(logs);
    for (Index k = 0; k < std::ssize(logs); ++k) gaussians_[k] += share * bounded(logs[k] - best);
  }
  if (model.trees) {
    const Row scored = Row(trees_).last(model.trees->outputs());  // of two classes, the first scores 0
    for (int k = 0; k < model.trees->outputs(); ++k)
      scored[k] += share * bounded(model.trees->score(features, k));
  }
}

void Pool::log_likelihood(Blend blend, Row result) const {
  const double worth = 1 / (1 + (pieces_ - 1) * kPieceCorrelation);
  for (Index k = 0; k < std::ssize(result); ++k)
    result[k] = worth * (blend.gaussians * gaussians_[k] + blend.trees * trees_[k]);
}

void Pool::archive(model::Archive& archive, Index classes) {
  archive(gaussians_, trees_, distance_, pieces_);
  model::expect(std::ssize(gaussians_) == classes && std::ssize(trees_) == classes,
                "a track's scores do not fit the classifier's classes");
  const auto is_possible = [&](double total) { return std::abs(total) <= 2 * pieces_ * kLargestScore; };
  model::expect(pieces_ < 0x1p53 && std::ranges::all_of(gaussians_, is_possible) &&
                    std::ranges::all_of(trees_, is_possible),
                "a track's scores are beyond those of its pieces");
}

const PieceModel& model_for(std::span<const PieceModel> models, Index rows) {
  return *std::ranges::lower_bound(models, rows, {}, &PieceModel::rows);
}

void TrackClassifier::Model::pool_piece(Rows piece, const Shake& shake, double share, Pool& pool) const {
  pool.add(model_for(pieces, std::ssize(piece)), piece_features({&piece, 1}, shake, version).data(), share);
}

std::vector<Pool> TrackClassifier::Model::pool_tracks(std::span<const Detection> rows) const {
  const std::vector<History> histories = histories_of(rows);
  require(!needs_extents || histories.empty() || have_extents(histories),
          "the classifier was trained on rows with length, width and angle, but these have none: search the "
          "clip again, or train on rows without them");
  const Shake shake(histories, reference());
  std::vector<Pool> pools(histories.size(), Pool(std::ssize(classes)));
  for (Index t = 0; t < std::ssize(histories); ++t) {
    for (const Rows piece : pieces_of(histories[t], pieces.back().rows))
      pool_piece(piece, shake, 1, pools[t]);
  }
  return pools;
}

Evidence TrackClassifier::Model::evidence(std::span<const Pool> tracks) const {
  Array<double> logs({std::ssize(tracks), std::ssize(classes)});
  for (Index t = 0; t < std::ssize(tracks); ++t) tracks[t].log_likelihood(blend, row_of(logs, t));
  return {tempered(std::move(logs), temperature), prior};
}

void check(const UnknownRule& rule) {
  require(rule.least_probability >= 0 && rule.least_probability <= 1,
          "least_probability must be from 0 to 1, not ", rule.least_probability);
  require(rule.most_novelty > 0, "most_novelty must be positive, not ", rule.most_novelty);
}

}  // namespace dimtarget::groups
