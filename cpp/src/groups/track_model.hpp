#pragma once

#include "dimtarget/groups/track_classifier.hpp"
#include "groups/rows.hpp"
#include "trees/classifier.hpp"

namespace dimtarget::groups {

inline constexpr Index kMaxTrackClasses = 64;
inline constexpr Index kMaxNameBytes = 200;

struct TrackClassifier::Model {
  std::vector<std::string> classes;
  Array<Index> confusion;
  std::vector<double> prior{};
  double temperature = 1;
  std::optional<double> concentration{};
  LinkOptions links{};
  trees::Classifier trees{};
};

/// A track's log-likelihoods from its pieces, before the temperature.
void pool_pieces(const trees::Classifier& trees, const Array<float>& pieces, Row log_likelihood);

}  // namespace dimtarget::groups
