#include "score/model.hpp"

#include <cmath>

#include "score/features_v1.hpp"

namespace dimtarget {
namespace {

constexpr std::string_view kKind = "verifier";

/// About what a score says by itself on real frames. It grows without limit, which trees cannot.
float log_odds_for(float score) { return 8 * std::log(score / 6.5f); }

}  // namespace

bool Verifier::Model::Stage::is_v1() const { return trees.features() == kFeaturesV1; }

std::vector<float> Verifier::Model::log_odds_of(const NoiseMap& noise, std::span<const Candidate> peaks,
                                                const Array<float>& features) const {
  const Array<float> features_v1 = has_v1() ? describe_v1(noise, peaks) : Array<float>{};
  std::vector<float> sums(peaks.size());
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    sums[i] =
        has_v1() ? log_odds_for(features_v1(i, 0)) : log_odds_for(peaks[i].first_score) + lead_of(peaks[i]);
  }
  for (const Stage& stage : stages) {
    const Array<float> added = stage.trees.scores(stage.is_v1() ? features_v1 : features);
    for (Index i = 0; i < std::ssize(peaks); ++i) sums[i] += stage.weight * added[i];
  }
  return sums;
}

Verifier::Verifier(std::shared_ptr<const Model> model) : model_(std::move(model)) {
  const std::string bytes = to_bytes();
  checksum_ = model::crc32(std::string_view(bytes).substr(0, bytes.size() - sizeof checksum_));
}

std::string Verifier::to_bytes() const {
  model::Writer writer;
  writer.put<std::uint32_t>(model_->has_v1() && model_->stages.back().is_v1() ? 1 : kFeatureVersion);
  writer.put_list<double>(model_->curve.values);
  writer.put_list<double>(model_->curve.scores);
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
  require(version >= 1 && version <= kFeatureVersion, "the verifier uses version ", version,
          " of the features, but this dimtarget knows versions up to ", kFeatureVersion,
          "; upgrade dimtarget");
  auto result = std::make_shared<Model>();
  result->curve = {reader.get_list<double>(), reader.get_list<double>()};
  model::expect(result->curve.rises(), "its false-alarm curve does not rise");
  result->stages.resize(reader.get_count(0, Model::kMostStages, "the number of stages"));
  for (Model::Stage& stage : result->stages) {
    stage.weight = reader.get<float>();
    stage.trees = trees::Classifier::read(reader);
    const bool fits = stage.is_v1() ? result->has_v1() : version > 1 && stage.trees.features() == kFeatures;
    model::expect(fits && stage.trees.outputs() == 1, "its trees do not fit the features");
  }
  reader.finish();
  return Verifier(std::move(result));
}

}  // namespace dimtarget
