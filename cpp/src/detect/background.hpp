#pragma once

#include "detect/contrast_map.hpp"

namespace dimtarget {

/// A level whose contrast passes for the same noise throughout.
struct SteadyLevel {
  const ContrastMap* map;
  Noise noise;        ///< of the contrast
  double count_size;  ///< one photon in a pixel of this level, or 0
  bool even;          ///< the coarser levels are steady too, so the background has no large features
  bool assumed;       ///< the user said so: test nothing

  /// Whether a cell holds noise alone: it is whole, not flat, and away from strong sources.
  bool is_plain(Index cell_row, Index cell_col) const;
};

/// Whether the contrast has the tails that `noise` predicts, apart from isolated targets.
bool has_gaussian_tails(const ContrastMap& map, const Noise& noise);

/// The same of a filter's responses.
bool has_gaussian_tails(std::span<const float> responses, const Noise& noise);

/// Whether the contrast is mostly the wide, shallow lobes of single counts.
bool shows_lone_counts(const ContrastMap& map);

/// Whether spots of the sign sought are so many that they are the level's texture.
bool is_crowded(const ContrastMap& map);

/// One count, in the level's units, if its noise is skewed like a count of photons; otherwise 0.
/// `sign` is -1 for the frame's negative.
double count_size(const Level& level, const Survey& survey, float sign);

}  // namespace dimtarget
