#include <tuple>

#include "dimtarget/groups/recognize.hpp"
#include "groups/series.hpp"
#include "groups/track_model.hpp"

namespace dimtarget::groups {
namespace {

/// Fills in the class of each track that has a group.
void judge(ClassifiedTracks& result, const Evidence& all, const RecognitionOptions& options) {
  std::vector<Index> confirmed;
  for (Index t = 0; t < result.group.size(); ++t) {
    if (result.group[t] >= 0) confirmed.push_back(t);
  }
  const Index count = std::ssize(confirmed);
  Evidence evidence{Array<double>({count, all.log_likelihood.cols()}), all.training_prior};
  Grouping grouping{Array<Index>({count}), result.counts.rows()};
  for (Index i = 0; i < count; ++i) {
    std::ranges::copy(row_of(all.log_likelihood, confirmed[i]), evidence.log_likelihood.row(i));
    grouping.group[i] = result.group[confirmed[i]];
  }
  const Recognition found = recognize(evidence, options, grouping);
  for (Index i = 0; i < count; ++i) {
    result.labels[confirmed[i]] = found.labels[i];
    result.probability[confirmed[i]] = found.posterior(i, found.labels[i]);
    std::ranges::copy(row_of(found.posterior, i), result.posterior.row(confirmed[i]));
  }
}

void name_tracks(ClassifiedTracks& result, std::span<const std::string> classes, const UnknownRule& rule) {
  result.names.resize(result.group.size());
  for (Index t = 0; t < result.group.size(); ++t) {
    if (result.group[t] < 0) continue;
    result.names[t] =
        is_unknown(rule, result.probability[t], result.novelty[t]) ? kUnknown : classes[result.labels[t]];
  }
}

/// (groups, names): the most tracks of that name at one time.
Array<Index> count_simultaneous(const ClassifiedTracks& result, std::span<const std::string> names) {
  Array<Index> counts({result.counts.rows(), std::ssize(names)}, 0);
  std::vector<std::tuple<Index, std::int64_t, int>> changes;  // place in the counts, frame, and +1 or -1
  for (Index t = 0; t < result.group.size(); ++t) {
    if (result.group[t] < 0) continue;
    const Index place =
        result.group[t] * counts.cols() + (std::ranges::find(names, result.names[t]) - names.begin());
    changes.emplace_back(place, result.tracks[t].first_frame, 1);
    changes.emplace_back(place, result.tracks[t].last_frame + 1, -1);
  }
  std::ranges::sort(changes);
  Index alive = 0;
  for (const auto& [place, frame, change] : changes) {
    alive += change;
    counts[place] = std::max(counts[place], alive);
  }
  return counts;
}

void describe_groups(ClassifiedTracks& result, std::vector<std::string> names) {
  names.emplace_back(kUnknown);
  const Array<Index> counts = count_simultaneous(result, names);
  for (Index g = 0; g < counts.rows(); ++g) {
    std::copy_n(counts.row(g), result.counts.cols(), result.counts.row(g));
    result.descriptions.push_back(in_words(row_of(counts, g), names));
  }
}

}  // namespace

ClassifiedTracks classify_tracks(std::span<const Detection> rows, const TrackClassifier& classifier,
                                 const ClassifyOptions& options) {
  const UnknownRule rule = options.unknown.value_or(classifier.unknown());
  check(rule);
  Array<Index> group = group_tracks(rows, options.links.value_or(classifier.links()));
  const Index count = group.size(), classes = std::ssize(classifier.classes());
  const Index groups = group.empty() ? 0 : std::ranges::max(group) + 1;
  ClassifiedTracks result{.tracks = summarise_tracks(rows, options.times),
                          .labels = Array<Index>({count}, -1),
                          .probability = Array<double>({count}, 0),
                          .posterior = Array<double>({count, classes}, 0),
                          .group = std::move(group),
                          .counts = Array<Index>({groups, classes}, 0),
                          .descriptions = {}};
  auto concentration = options.concentration ? options.concentration : classifier.concentration();
  if (concentration == kInfinity) concentration.reset();
  const TrackClassifier::Model& model = classifier.model();
  const std::vector<Pool> pools = model.pool_tracks(rows);
  result.novelty = array_of(mapped(pools, [&](const Pool& pool) { return model.novelty(pool); }));
  judge(result, model.evidence(pools),
        {.prior = {options.prior}, .concentration = concentration, .threads = options.threads});
  name_tracks(result, model.classes, rule);
  describe_groups(result, model.classes);
  return result;
}

}  // namespace dimtarget::groups
