#include "verify/model.hpp"

#include <cmath>

#include "verify/features.hpp"

namespace dimtarget {
namespace {

constexpr std::string_view kKind = "verifier";

/// About what the own score says by itself on real frames. It grows without limit, which trees cannot.
float starting_log_odds(float own_score) { return 8 * std::log(own_score / 6.5f); }

bool is_rising(const std::vector<double>& values) {
  const auto bad_step = [](double a, double b) { return b - a < 1e-6; };
  return values.size() >= 2 && values.front() > -1e6 && values.back() < 1e6 &&
         std::ranges::adjacent_find(values, bad_step) == values.end();
}

}  // namespace

std::vector<float> Verifier::Model::log_odds_of(const Array<float>& features) const {
  std::vector<float> sums(features.rows());
  for (Index i = 0; i < features.rows(); ++i) sums[i] = starting_log_odds(features(i, verify::kOwnScore));
  for (const Stage& stage : stages) {
    const Array<float> added = stage.trees.scores(features);
    for (Index i = 0; i < features.rows(); ++i) sums[i] += stage.weight * added[i];
  }
  return sums;
}

/// A verifier only reorders the peaks that it sees, so none falls below those that it does not.
float Verifier::Model::score_for(double odds) const {
  return std::fmin(std::fmax(interpolate(log_odds, scores, odds), kReviewedScore), 1e6);
}

void Verifier::Model::rescore(const Searched& frame, std::span<Candidate> peaks) const {
  if (std::ranges::none_of(peaks, &Candidate::in_clutter)) return;
  const std::vector<float> odds = log_odds_of(verify::describe(frame, peaks));
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    if (peaks[i].in_clutter) peaks[i].score = score_for(odds[i]);
  }
}

Verifier::Verifier(std::shared_ptr<const Model> model) : model_(std::move(model)) {
  const std::string bytes = to_bytes();
  checksum_ = model::crc32(std::string_view(bytes).substr(0, bytes.size() - sizeof checksum_));
}

std::string Verifier::to_bytes() const {
  model::Writer writer;
  writer.put<std::uint32_t>(verify::kFeatureVersion);
  writer.put_list<double>(model_->log_odds);
  writer.put_list<double>(model_->scores);
  writer.put<std::uint32_t>(model_->stages.size());
  for (const Model::Stage& stage : model_->stages) {
    writer.put<float>(stage.weight);
    stage.trees.write(writer);
  }
  return writer.seal(kKind);
}

Verifier Verifier::from_bytes(std::string_view bytes) {
  model::Reader reader(bytes, kKind);
  const auto version = reader.get<std::uint32_t>();
  require(version == verify::kFeatureVersion, "the verifier uses version ", version,
          " of the features, but this dimtarget has version ", verify::kFeatureVersion, "; train it again");
  auto result = std::make_shared<Model>();
  result->log_odds = reader.get_list<double>();
  result->scores = reader.get_list<double>();
  model::expect(result->log_odds.size() == result->scores.size() && is_rising(result->log_odds) &&
                    is_rising(result->scores),
                "its false-alarm curve does not rise");
  result->stages.resize(reader.get_count(0, Model::kMostStages, "the number of stages"));
  for (Model::Stage& stage : result->stages) {
    stage.weight = reader.get<float>();
    stage.trees = trees::Classifier::read(reader);
    model::expect(stage.trees.features() == verify::kFeatures && stage.trees.outputs() == 1,
                  "its trees do not fit the features");
  }
  reader.finish();
  return Verifier(std::move(result));
}

}  // namespace dimtarget
