#include <map>

#include "dimtarget/groups/recognize.hpp"
#include "groups/track_examples.hpp"
#include "image/order.hpp"

namespace dimtarget::groups {
namespace {

// A few clips without an error, a mixed group or an odd track do not show that there will never be one.
constexpr double kLeastTemperature = 0.5;
constexpr double kLeastConcentration = 1;
constexpr double kLeastUsualDistance = 4;

constexpr double kUsualShare = 0.99;  // of the held-out tracks have a novelty of at most 1

/// How many of kPieceLengths to learn. One that only some classes reach would teach that length is class.
Index lengths_reached(const Examples& examples) {
  Index count = 1;
  for (; count < std::ssize(kPieceLengths); ++count) {
    std::vector<Index> surplus(examples.classes.size());  // rows in longer tracks, less those in the others
    for (const Example& track : examples.tracks) {
      if (track.name != kFalseTrack)
        surplus[track.label] += track.rows > kPieceLengths[count - 1] ? track.rows : -track.rows;
    }
    if (std::ranges::min(surplus) < 0) break;
  }
  return count;
}

/// Trains on all folds but one. The classes weigh the same, so the scores are log-likelihoods.
PieceModel fit_length(const Examples& examples, Index length, std::optional<Index> held_out, bool with_trees,
                      Threads threads) {
  const Index classes = std::ssize(examples.classes), columns = feature_count(FeatureVersion::v2);
  std::vector<float> values, weights;
  std::vector<int> labels;
  std::vector<double> totals(classes);
  for (const Example& track : examples.tracks) {
    if (track.fold == held_out) continue;
    const Array<float>& pieces = track.pieces[length];
    values.insert(values.end(), pieces.begin(), pieces.end());
    labels.insert(labels.end(), pieces.rows(), track.label);
    weights.insert(weights.end(), pieces.rows(), static_cast<float>(track.rows) / pieces.rows());
    totals[track.label] += track.rows;
  }
  const Index count = std::ssize(labels);
  for (Index i = 0; i < count; ++i) weights[i] *= count / (classes * totals[labels[i]]);
  const Array<float> features = array_of(values, {count, columns});
  PieceModel model{kPieceLengths[length], Discriminant::train(features, labels, weights, classes)};
  if (!with_trees) return model;
  // Small trees that take turns at the features, since labelled tracks are few.
  const trees::GrowOptions shape{.leaves = 4,
                                 .min_samples = std::clamp<Index>(count / 20, 1, 10),
                                 .rate = 0.1,
                                 .variables = static_cast<int>(columns / 4)};
  model.trees = trees::Classifier::train(
      {features, labels, weights},
      {.rounds = 60, .grow = shape, .subsample = count < 100 ? 1 : 0.5, .threads = threads});
  return model;
}

std::vector<PieceModel> fit(const Examples& examples, std::optional<Index> held_out, bool with_trees,
                            Threads threads) {
  std::vector<PieceModel> models(lengths_reached(examples));
  for (Index i = 0; i < std::ssize(models); ++i)
    models[i] = fit_length(examples, i, held_out, with_trees, threads);
  return models;
}

/// Each track, as judged by the models of the other folds.
std::vector<Pool> cross_validate(const Examples& examples, Threads threads) {
  const std::vector<Example>& tracks = examples.tracks;
  std::vector<Pool> pools(tracks.size(), Pool(std::ssize(examples.classes)));
  for (Index fold = 0; fold <= std::ranges::max_element(tracks, {}, &Example::fold)->fold; ++fold) {
    const std::vector<PieceModel> models = fit(examples, fold, true, threads);
    for (Index t = 0; t < std::ssize(tracks); ++t) {
      if (tracks[t].fold != fold) continue;
      const Array<float>& pieces = tracks[t].pieces[models.size() - 1];
      const PieceModel& model = model_for(models, (tracks[t].rows + pieces.rows() - 1) / pieces.rows());
      for (Index i = 0; i < pieces.rows(); ++i) pools[t].add(model, pieces.row(i));
    }
  }
  return pools;
}

/// The classes' shares of the rows. Shares of the tracks would favour a class whose tracks often break.
std::vector<double> shares_of(const Examples& examples) {
  std::vector<double> shares(examples.classes.size());
  for (const Example& track : examples.tracks) shares[track.label] += track.rows;
  normalize(shares);
  return shares;
}

/// How much of a class was filmed says little of how often it will come. False tracks keep their share, as
/// nobody chose it.
std::vector<double> prior_of(const Examples& examples) {
  const Index classes = std::ssize(examples.classes);
  const Index place = std::ranges::find(examples.classes, kFalseTrack) - examples.classes.begin();
  if (place == classes) return std::vector(classes, 1.0 / classes);
  const double false_share = shares_of(examples)[place];
  std::vector prior(classes, (1 - false_share) / (classes - 1));
  prior[place] = false_share;
  return prior;
}

/// A blend, with its temperature and log-loss on the held-out tracks.
struct Trial {
  Blend blend;
  double temperature, loss = 0;

  Trial(const Examples& examples, std::span<const Pool> pools, Blend weights) : blend(weights) {
    const Index count = std::ssize(pools), classes = std::ssize(examples.classes);
    HeldOut held_out{{Array<double>({count, classes}), shares_of(examples)}, Array<Index>({count})};
    for (Index t = 0; t < count; ++t) {
      pools[t].log_likelihood(blend, row_of(held_out.evidence.log_likelihood, t));
      held_out.truth[t] = examples.tracks[t].label;
    }
    temperature = std::max(fit_temperature(held_out), kLeastTemperature);
    const Array<double> logs = tempered(held_out.evidence.log_likelihood, temperature);
    const std::vector<double> even(classes, 1.0 / classes);
    std::vector<double> posterior(classes);
    for (Index t = 0; t < count; ++t) {
      const Example& track = examples.tracks[t];
      weigh_logs(row_of(logs, t), even, posterior);
      loss -= track.rows / held_out.evidence.training_prior[track.label] *
              std::log(posterior[track.label] + 1e-12);
    }
  }
};

/// Gaussians do better with few clips, and trees with many, or with a class of several kinds.
Trial best_blend(const Examples& examples, std::span<const Pool> pools) {
  const Trial gaussians(examples, pools, {1, 0}), trees(examples, pools, {0, 1});
  std::vector<Trial> trials{gaussians, trees};
  for (const double share : {0.25, 0.5, 0.75})
    trials.emplace_back(examples, pools,
                        Blend{(1 - share) / gaussians.temperature, share / trees.temperature});
  return std::ranges::min(trials, {}, &Trial::loss);
}

/// False tracks are left out, since they may be anything.
double usual_distance(const Examples& examples, std::span<const Pool> held_out) {
  std::vector<double> distances;
  for (Index t = 0; t < std::ssize(held_out); ++t) {
    if (examples.tracks[t].name != kFalseTrack) distances.push_back(held_out[t].distance());
  }
  return std::max(quantile(distances, kUsualShare), kLeastUsualDistance);
}

Array<Index> confusion_of(const Examples& examples, const Evidence& held_out) {
  const Array<Index> answers = recognize(held_out).labels;
  const Index classes = std::ssize(examples.classes);
  Array<Index> confusion({classes, classes}, 0);
  for (Index t = 0; t < answers.size(); ++t) ++confusion(examples.tracks[t].label, answers[t]);
  return confusion;
}

/// From the true classes in each group.
std::optional<double> concentration_of(std::span<const Example> examples, const std::vector<double>& prior,
                                       Threads threads) {
  const Index count = std::ssize(examples);
  Evidence known{Array<double>({count, std::ssize(prior)}, -kInfinity), prior};
  Grouping grouping{Array<Index>({count})};
  std::map<Index, Index> numbers;
  for (Index t = 0; t < count; ++t) {
    known.log_likelihood(t, examples[t].label) = 0;
    grouping.group[t] = numbers.try_emplace(examples[t].group, numbers.size()).first->second;
  }
  grouping.count = std::ssize(numbers);
  if (grouping.count == count) return {};
  return std::max(fit_concentration(known, grouping, {}, threads), kLeastConcentration);
}

}  // namespace

TrackClassifier TrackClassifier::train(std::span<const LabelledClip> clips,
                                       const TrackTrainingOptions& options) {
  check(options.unknown);
  const Examples examples(clips, options);
  const std::vector<Pool> held_out = cross_validate(examples, options.threads);
  const Trial best = best_blend(examples, held_out);
  Model model{.classes = examples.classes,
              .confusion = {},
              .prior = prior_of(examples),
              .temperature = best.temperature,
              .concentration = concentration_of(examples.tracks, shares_of(examples), options.threads),
              .links = options.links,
              .needs_extents = examples.have_extents,
              .blend = best.blend,
              .usual_distance = usual_distance(examples, held_out),
              .unknown = options.unknown,
              .pieces = fit(examples, {}, best.blend.trees > 0, options.threads)};
  model.confusion = confusion_of(examples, model.evidence(held_out));
  return TrackClassifier(std::move(model));
}

}  // namespace dimtarget::groups
