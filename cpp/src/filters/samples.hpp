#pragma once

#include "filters/bank.hpp"
#include "trees/sampling.hpp"

namespace dimtarget::filters {

/// What Examples holds.
struct Samples {
  struct Origin {
    Index image, row, col;
    double ticket;  ///< random; the samples are the usable pixels with the lowest tickets
  };

  Index size() const { return std::ssize(origins); }
  std::span<const float> target() const { return channels.back(); }

  /// Drops all but these samples, which are in ascending order.
  void keep(std::span<const trees::Row> rows);

  /// Throws if there are too few samples to learn from.
  void require_enough() const;

  FeatureSet set;
  Index capacity;
  Index images = 0;
  double ticket_limit = 1;
  std::vector<std::vector<float>>
      channels{};  ///< as in Channels, but the last is what is wanted minus the base
  std::vector<Origin> origins{};
};

}  // namespace dimtarget::filters
