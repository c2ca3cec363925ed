#pragma once

#include "simd/dispatch.hpp"
#include "simd/rows.hpp"

namespace dimtarget {

inline constexpr Index kBlock = 16;  ///< the side of the blocks that registration compares

inline constexpr Index kWidestBand = 320;

/// Means over a block of the frame x and its prediction p. Products are of values less their means, and
/// gradients (down, across) are central differences.
struct BlockMoments {
  float x, p;
  float xx, pp, xp;
  float gradients[3];  ///< of x times of p: down down, down across (symmetrised), across across
  float mismatch[2];   ///< (x - p) times the mean of the two gradients
};

/// A pixel that is far from the scene is not learnt, unless it stays so for kMostOutliers frames: then it
/// replaces the scene.
inline constexpr float kOutlier = 0.125f, kMostOutliers = 4;

struct SceneRows {
  Source frame;
  Source prediction;  ///< one pixel beyond the rows and columns is read too
  Source age;  ///< how many frames the prediction rests on, plus kOutlier for each that it just refused
  Sink change, next_prediction, next_age;
};

struct SceneRule {
  float level;               ///< added to the prediction
  float memory;              ///< the greatest age
  float misalignment;        ///< the variance of the prediction's position over that of the noise
  float outlying;            ///< the square of a change that noise does not make
  bool learns;               ///< or else every pixel is refused, but not counted
  float rough_by_noise;      ///< the squared steps to its neighbours that noise gives a pixel of one frame
  float zoom = 0, turn = 0;  ///< still to be applied to the prediction, about the middle
};

struct TrackKernels {
  /// Reads one pixel beyond the block.
  BlockMoments (*compare_block)(Source frame, Source prediction);

  /// The frame less its prediction, scaled to the noise of one frame; and the prediction after this frame.
  void (*update_scene)(const SceneRows& planes, SceneRule rule, Index rows, Index cols);

  /// Takes from each column the mean of its values, limited to +-limit. Zeros stay. `cols` is at most
  /// kWidestBand.
  void (*remove_column_means)(Sink values, Index rows, Index cols, float limit);

  /// The columns of one row whose pixel stands above or below all 8 neighbours, by more than their range and
  /// than `least`.
  Index (*find_spikes)(Source pixels, Index cols, float least, Index* spikes);
};

inline const TrackKernels& track_kernels() { return simd::kernels<TrackKernels>(); }

}  // namespace dimtarget
