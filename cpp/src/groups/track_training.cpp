#include <map>

#include "dimtarget/groups/recognize.hpp"
#include "groups/histories.hpp"
#include "groups/track_model.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

constexpr Index kFolds = 5;

// A few clips without an error, or without a mixed group, do not show that there will never be one.
constexpr double kLeastTemperature = 0.5;
constexpr double kLeastConcentration = 1;

/// A track of known class.
struct Example {
  Array<float> pieces;
  std::string name;
  Index rows, clip, group;
  int label = 0;
  Index fold = 0;
};

using Examples = std::vector<Example>;

Examples examples_of(std::span<const LabelledClip> clips, const TrackTrainingOptions& options) {
  Examples examples;
  Index groups = 0;
  for (Index clip = 0; clip < std::ssize(clips); ++clip) {
    const auto& [rows, truth] = clips[clip];
    const std::vector<History> histories = histories_of(rows);
    const std::vector<std::string> names = label_tracks(rows, truth);
    const Array<Index> group = group_histories(histories, options.links);
    const std::vector<Array<float>> features = piece_features(histories);
    for (Index t = 0; t < group.size(); ++t) {
      if (!names[t].empty())
        examples.push_back({features[t], names[t], std::ssize(histories[t]), clip, groups + group[t]});
    }
    groups += group.size();
  }
  if (!options.false_tracks || std::ranges::count(examples, kFalseTrack, &Example::name) < 2) {
    std::erase_if(examples, [](const Example& example) { return example.name == kFalseTrack; });
  }
  return examples;
}

/// Every class that the truth names must have tracks, or the model would silently never give it.
std::vector<std::string> classes_of(std::span<const LabelledClip> clips, const Examples& examples) {
  std::map<std::string, Index> tracks;
  for (const LabelledClip& clip : clips) {
    for (const LabelledBox& box : clip.truth) {
      if (box.label != kFalseTrack) tracks.try_emplace(box.label);
    }
  }
  for (const Example& example : examples) ++tracks[example.name];
  require(tracks.size() >= 2 && std::ssize(tracks) <= kMaxTrackClasses, "training needs from 2 to ",
          kMaxTrackClasses, " classes, but the clips have ", tracks.size());
  std::vector<std::string> classes;
  for (const auto& [name, count] : tracks) {
    require(std::ssize(name) <= kMaxNameBytes, "a class's name must have at most ", kMaxNameBytes, " bytes");
    require(count >= 2, "each class needs 2 tracks of at least ", kConfirmedRows, " rows in its boxes, but '",
            name, "' has ", count);
    classes.push_back(name);
  }
  return classes;
}

/// Deals each class's clips to the folds in turn, or its tracks if it has only one clip. So no fold holds all
/// of a class.
void label_and_deal(Examples& examples, const std::vector<std::string>& classes) {
  for (int label = 0; label < std::ssize(classes); ++label) {
    std::vector<Example*> members;
    for (Example& example : examples) {
      if (example.name == classes[label]) members.push_back(&example);
    }
    const bool by_clip = members.front()->clip != members.back()->clip;
    Index turn = 0;
    for (Index i = 0; i < std::ssize(members); ++i) {
      turn += i > 0 && (!by_clip || members[i]->clip != members[i - 1]->clip);
      members[i]->label = label;
      members[i]->fold = turn % kFolds;
    }
  }
}

/// Trains on all folds but one. The classes weigh the same, so the scores are log-likelihoods.
trees::Classifier grow(const Examples& examples, Index classes, std::optional<Index> held_out,
                       Threads threads) {
  std::vector<float> features;
  std::vector<int> labels;
  std::vector<double> totals(classes);
  for (const Example& example : examples) {
    if (example.fold == held_out) continue;
    const Index pieces = example.pieces.rows();
    features.insert(features.end(), example.pieces.begin(), example.pieces.end());
    labels.insert(labels.end(), pieces, example.label);
    totals[example.label] += pieces;
  }
  const Index count = std::ssize(labels);
  std::vector<float> weights(count);
  for (Index i = 0; i < count; ++i) weights[i] = count / (classes * totals[labels[i]]);
  // Small trees that take turns at the features, since labelled tracks are few.
  const trees::GrowOptions shape{
      .leaves = 4, .min_samples = std::clamp<Index>(count / 20, 1, 10), .rate = 0.1, .variables = 5};
  return trees::Classifier::train(
      {array_of(features, {count, examples.front().pieces.cols()}), labels, weights},
      {.rounds = 60, .grow = shape, .subsample = count < 100 ? 1 : 0.5, .threads = threads});
}

/// The classes' shares of the rows. Shares of the tracks would favour a class whose tracks often break.
std::vector<double> prior_of(const Examples& examples, Index classes) {
  std::vector<double> prior(classes);
  for (const Example& example : examples) prior[example.label] += example.rows;
  normalize(prior);
  return prior;
}

HeldOut cross_validate(const Examples& examples, Index classes, Threads threads) {
  const Index count = std::ssize(examples);
  HeldOut held_out{{Array<double>({count, classes}), prior_of(examples, classes)}, Array<Index>({count})};
  for (Index fold = 0; fold <= std::ranges::max_element(examples, {}, &Example::fold)->fold; ++fold) {
    const trees::Classifier trees = grow(examples, classes, fold, threads);
    for (Index t = 0; t < count; ++t) {
      if (examples[t].fold != fold) continue;
      pool_pieces(trees, examples[t].pieces, row_of(held_out.evidence.log_likelihood, t));
      held_out.truth[t] = examples[t].label;
    }
  }
  return held_out;
}

Array<Index> confusion_of(const HeldOut& held_out, double temperature) {
  const Evidence& evidence = held_out.evidence;
  const Array<Index> answers =
      recognize({tempered(evidence.log_likelihood, temperature), evidence.training_prior}).labels;
  const Index classes = evidence.log_likelihood.cols();
  Array<Index> confusion({classes, classes}, 0);
  for (Index t = 0; t < answers.size(); ++t) ++confusion(held_out.truth[t], answers[t]);
  return confusion;
}

/// From the true classes in each group.
std::optional<double> concentration_of(const Examples& examples, const std::vector<double>& prior,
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
  Examples examples = examples_of(clips, options);
  const std::vector<std::string> classes = classes_of(clips, examples);
  label_and_deal(examples, classes);
  const HeldOut held_out = cross_validate(examples, std::ssize(classes), options.threads);
  const double temperature = std::max(fit_temperature(held_out), kLeastTemperature);
  return TrackClassifier(
      {.classes = classes,
       .confusion = confusion_of(held_out, temperature),
       .prior = held_out.evidence.training_prior,
       .temperature = temperature,
       .concentration = concentration_of(examples, held_out.evidence.training_prior, options.threads),
       .links = options.links,
       .trees = grow(examples, std::ssize(classes), {}, options.threads)});
}

}  // namespace dimtarget::groups
