#pragma once

#include <span>

#include "dimtarget/features.hpp"
#include "filters/kernels.hpp"

namespace dimtarget::filters {

/// A tile's pixels, with a margin of the bank's reach, and where its channels go.
struct TileJob {
  Source pixels;
  Index rows, cols;  ///< cols is a multiple of kMaxLanes
  Sink channels;     ///< [channel][row * cols + col]

  Sink channel(Index i) const { return {channels[i], cols}; }
};

struct BankDefinition {
  std::vector<std::string> names;
  int usual;  ///< how many of the first features are candidates by default
  int reach;  ///< of the window, on each side of the pixel

  /// Operations per pixel for these features.
  double (*cost)(std::span<const int> indices);

  /// Fills one channel for each feature. The ring bank fills all the others too.
  void (*compute)(std::span<const int> indices, const TileJob& job);
};

const BankDefinition& centred_bank();
const BankDefinition& haar_bank();
const BankDefinition& ring_bank();
const BankDefinition& definition_of(Bank bank);

/// The set with its default filled in. Throws if an index is unknown or repeated.
FeatureSet checked(FeatureSet set);

inline double cost_of(const FeatureSet& set) { return definition_of(set.bank).cost(set.indices); }

/// A pixel's channels are its features, the variables that trees split on, and a base that trees add to.
/// The variables are the features' magnitudes and the base is 0, except that the ring bank has its own.
struct Channels {
  explicit Channels(const FeatureSet& set)
      : features(std::ssize(set.indices)), variables(set.bank == Bank::ring ? kRingVariables : features) {}

  int base() const { return features + variables; }
  int count() const { return base() + 1; }

  int features, variables;
};

}  // namespace dimtarget::filters
