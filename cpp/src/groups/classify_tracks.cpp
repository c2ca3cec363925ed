#include <tuple>

#include "dimtarget/groups/recognize.hpp"
#include "dimtarget/groups/track_classifier.hpp"
#include "groups/rows.hpp"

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

void count_simultaneous(ClassifiedTracks& result) {
  std::vector<std::tuple<Index, std::int64_t, int>> changes;  // place in the counts, frame, and +1 or -1
  for (Index t = 0; t < result.group.size(); ++t) {
    if (result.group[t] < 0) continue;
    const Index place = result.group[t] * result.counts.cols() + result.labels[t];
    changes.emplace_back(place, result.tracks[t].first_frame, 1);
    changes.emplace_back(place, result.tracks[t].last_frame + 1, -1);
  }
  std::ranges::sort(changes);
  Index alive = 0;
  for (const auto& [place, frame, change] : changes) {
    alive += change;
    result.counts[place] = std::max(result.counts[place], alive);
  }
}

}  // namespace

ClassifiedTracks classify_tracks(std::span<const Detection> rows, const TrackClassifier& classifier,
                                 const ClassifyOptions& options) {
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
  judge(result, classifier.evidence(rows),
        {.prior = {options.prior}, .concentration = concentration, .threads = options.threads});
  count_simultaneous(result);
  for (Index g = 0; g < groups; ++g) {
    result.descriptions.push_back(in_words(row_of(result.counts, g), classifier.classes()));
  }
  return result;
}

}  // namespace dimtarget::groups
