#include <cmath>
#include <numbers>
#include <unordered_set>

#include "score/review.hpp"
#include "train/samples.hpp"

namespace dimtarget {
namespace {

using train::Sample;
using train::Samples;
using Chosen = std::vector<const Sample*>;

constexpr int kFolds = 3;
constexpr double kSureLogOdds = 1;

template <class Keep>
Chosen choose(const Samples& samples, const Keep& keep) {
  Chosen chosen;
  for (const Sample& sample : samples.all()) {
    if (keep(sample)) chosen.push_back(&sample);
  }
  return chosen;
}

Array<float> features_of(const Chosen& chosen) {
  Array<float> features({std::ssize(chosen), kFeatures});
  for (Index i = 0; i < features.rows(); ++i) std::ranges::copy(chosen[i]->features, features.row(i));
  return features;
}

/// Trees that add to the starting log-odds. None if the samples are all of one kind.
std::optional<trees::Classifier> grow(const Samples& samples, const Chosen& chosen,
                                      const VerifierOptions& options) {
  std::vector<int> labels;
  std::vector<float> weights, start;
  for (const Sample* sample : chosen) {
    labels.push_back(sample->is_target);
    weights.push_back(sample->weight * samples.stands_for(*sample));
    start.push_back(sample->start_log_odds - sample->lead);
  }
  if (std::ranges::adjacent_find(labels, std::not_equal_to{}) == labels.end()) return {};
  const trees::ClassifierOptions growth{
      .rounds = options.trees,
      .grow = {.leaves = options.leaves, .rate = 0.1, .variables = kFeatures / 6},
      .ridge = 8,
      .subsample = 0.7,
      .threads = options.threads};
  return trees::Classifier::train({features_of(chosen), labels, weights, start}, growth);
}

/// A peak of an original frame, and what is made of it.
struct Rated {
  const Sample* sample;
  double value;
};

struct Folds {
  Verifier::Model mean;         // of the folds' models, with no curve yet
  std::vector<Rated> held_out;  // the log-odds from trees that saw nothing of the peak's frame
};

/// The result is the folds' mean because the curve is measured on them: trees grown anew on all the frames
/// are surer of themselves, and would not fit it. Neighbouring frames, which may come from one clip, are held
/// out together.
Folds grow_folds(const Samples& samples, const VerifierOptions& options) {
  Folds folds{{samples.start().stages, {}}, {}};
  for (int fold = 0; fold < kFolds; ++fold) {
    const auto is_held = [&](const Sample& s) { return s.frame * kFolds / samples.frames == fold; };
    const Chosen held = choose(samples, [&](const Sample& s) { return is_held(s) && !s.from_variant; });
    const auto trees =
        grow(samples, choose(samples, [&](const Sample& s) { return !is_held(s) && s.teaches; }), options);
    if (trees) folds.mean.stages.push_back({1.0f / kFolds, *trees});
    for (const Sample* sample : held)
      folds.held_out.push_back(
          {sample, sample->start_log_odds + (trees ? trees->score(sample->features.data()) : 0)});
  }
  return folds;
}

/// The best peak of each object, from the highest down.
std::vector<Rated> ranked_objects(std::vector<Rated> peaks) {
  std::ranges::stable_sort(peaks, std::greater{}, &Rated::value);
  std::unordered_set<Index> seen;
  std::erase_if(peaks, [&](const Rated& peak) { return !seen.insert(peak.sample->object).second; });
  return peaks;
}

double percent_found(const Samples& samples, const std::vector<Rated>& peaks, double false_per_frame) {
  const double allowed = std::floor(false_per_frame * samples.frames + 1e-9);
  double hits = 0, false_rows = 0;
  for (const Rated& object : ranked_objects(peaks)) {
    (object.sample->is_target ? hits : false_rows) += samples.stands_for(*object.sample);
    if (false_rows > allowed) break;
  }
  return 100 * hits / samples.targets;
}

/// Makes each score the rate of the false rows above it. Those that look surely like targets are mostly
/// targets without a label, and would flatten the curve until no row met a strict pfa. From there it follows
/// what log-odds mean: ten times the odds, a tenth of the false peaks.
RateCurve fit_curve(const Samples& samples, std::vector<Rated> peaks) {
  std::erase_if(peaks, [](const Rated& peak) { return peak.sample->is_target || !peak.sample->teaches; });
  std::vector<RateCurve::FalsePeak> rows;
  for (const Rated& object : ranked_objects(std::move(peaks)))
    rows.push_back({object.value, samples.stands_for(*object.sample)});
  const double sure = rows.empty() ? 0 : std::max(rows[rows.size() / 8].value, kSureLogOdds);  // few are
  RateCurve curve = RateCurve::fit(rows, samples.pixels, 2, sure);
  require(curve.values.size() >= 3, "the images hold too few false peaks in clutter to learn from (",
          rows.size(), "): give more or larger images. In plain noise, a verifier has nothing to add");
  curve.values.push_back(curve.values.back() + std::numbers::ln10);
  curve.scores.push_back(curve.scores.back() + 1);
  return curve;
}

VerifierReport report_on(const Samples& samples, const std::vector<Rated>& odds,
                         const Verifier::Model& model) {
  std::vector<Rated> before, after;
  for (const auto& [sample, value] : odds) {
    before.push_back({sample, sample->default_score});
    after.push_back({sample, sample->reviewed ? reviewed_score(model.curve, value, sample->peak)
                                              : sample->default_score});
  }
  return {.frames = samples.frames,
          .targets = samples.targets,
          .pd_before = percent_found(samples, before, VerifierReport::kFalsePerFrame),
          .pd_after = percent_found(samples, after, VerifierReport::kFalsePerFrame),
          .pd_limit = percent_found(samples, before, HUGE_VAL)};
}

}  // namespace

struct VerifierTrainer::State {
  VerifierOptions options;
  Samples samples{options};
};

VerifierTrainer::VerifierTrainer(VerifierOptions options) {
  require(options.trees >= 1 && options.trees <= trees::kMaxTrees, "trees must be from 1 to ",
          trees::kMaxTrees, ", not ", options.trees);
  trees::GrowOptions{.leaves = options.leaves}.check();
  require(!options.start || options.start->model().stages.size() + kFolds <= Verifier::Model::kMostStages,
          "the starting verifier has been refined too often: start from an earlier one");
  state_ = std::make_unique<State>(State{std::move(options)});
}

VerifierTrainer::VerifierTrainer(VerifierTrainer&&) noexcept = default;
VerifierTrainer& VerifierTrainer::operator=(VerifierTrainer&&) noexcept = default;
VerifierTrainer::~VerifierTrainer() = default;

void VerifierTrainer::add(const ImageView& image, std::span<const TruthBox> truth) {
  state_->samples.add(image, truth, {});
}

void VerifierTrainer::add_variant(const ImageView& image, std::span<const TruthBox> truth, double weight) {
  require(state_->samples.frames > 0, "a variant must follow its original");
  require(weight > 0 && weight <= 1e3, "a variant's weight must be above 0 and at most 1000, not ", weight);
  state_->samples.add(image, truth, weight);
}

TrainedVerifier VerifierTrainer::fit() const {
  const auto& [options, samples] = *state_;
  require(samples.frames >= kFolds, "training needs at least ", kFolds, " images, not ", samples.frames);
  require(samples.targets > 0, "the truth holds no target, so there is nothing to learn");
  require(std::ranges::any_of(samples.all(), &Sample::is_target), "the detector has no peak on any of the ",
          samples.targets,
          " targets: check the polarity, and that boxes are (row, col, height, width) of the centre");
  auto [model, held_out] = grow_folds(samples, options);
  model.curve = fit_curve(samples, held_out);
  return {Verifier(std::make_shared<Verifier::Model>(model)), report_on(samples, held_out, model)};
}

}  // namespace dimtarget
