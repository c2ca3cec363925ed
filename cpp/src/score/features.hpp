#pragma once

#include <span>

#include "noise/noise_map.hpp"
#include "score/outline.hpp"

namespace dimtarget {

inline constexpr int kFeatureLevels = 4;
inline constexpr int kMerits =
    4;  ///< a peak's height over the clutter, its height, its prominence and its mass
inline constexpr std::array kRingRadii{0.6f, 1.4f, 2.0f, 3.0f,
                                       4.5f, 7.0f, 12.0f};  ///< in the spot's own radii

/// What the trees know of a peak. All are finite ratios, which the frame's gain and level do not change, and
/// all come from the peak's surroundings. Heights count from the peak's background, and its top is 1. Saved
/// verifiers split on them by position, so any change needs a new kFeatureVersion.
struct Features {
  struct Extent {
    float radius;             ///< at half height
    float narrowest, widest;  ///< of the widths along 8 directions
    float elongation;         ///< the second over the first
    float longest_ray;        ///< over the radius
    float lopsidedness;
    float flatness;  ///< the width over the height, as the image lies
  };
  struct Circle {
    float mean, lowest, highest, spread;
    float bend;   ///< what a slope does not explain
    float ridge;  ///< the highest that two opposite sides both reach
  };
  struct Footing {  ///< clutter stands on the ground, so what lies below a spot matters more than what lies
                    ///< above
    float below, above, beside;
  };
  struct Sharpness {  ///< a defect is sharper than any optics, and sharpening leaves a dark rim
    float least_curvature, most_curvature, rim, grain;
  };
  struct Contrast {
    float peak;  ///< over the spot's height
    float lobe;  ///< the deepest beside it, over the peak
    float over_near, over_far,
        over_strongest;  ///< the peak over the clutter at 8 pixels, out to 22, and its top
  };
  struct Background {
    float over_noise,
        over_dips;       ///< the contrast's peak over the quiet cells, and over the dips out to 22 pixels
    float over_deepest;  ///< over the deepest of those
    std::array<float, 2>
        line;  ///< the contrast that goes on to both sides, 8 and 16 pixels out, over the peak
    float over_dips_around,
        over_deepest_around;  ///< over the deepest dips of the 5 x 5 regions: their mean and top
    float over_finer;         ///< the noise over that of the next finer level, or of the grain
    float quiet_share, alike_share, skew, imbalance, excess;  ///< as in Region
  };
  struct Surroundings {             ///< on the coarsest level
    float over_spread, over_range;  ///< the spot's height over those of the values
    float top_over_highest;         ///< in its heights
    float background_rank;          ///< from 0 at the lowest value to 1 at the highest
  };
  struct Roughness {  ///< the spot's prominence over the regions' deviations, within about 224 pixels
    float over_mean, over_root_mean_square, over_highest;
  };
  struct Neighbours {  ///< other peaks by one merit, in this one's. Those that are like it do not count.
    float strongest, stronger;  ///< by how much the best one leads, and how many lead
    float next, weaker;         ///< the best of the clearly weaker ones, and the sum of their squares
  };

  // The scan that found it: see Standing.
  float first_score, over_clutter, over_near, over_wide, over_noise, isolation, coverage, company;
  float noise_share, lawfulness;
  float sigma, radius_over_sigma;

  Extent extent;
  std::array<Circle, kRingRadii.size()> circles;
  float near_prominence, prominence;  ///< the least drop along any ray, out to 2 radii and to 4.5
  float highest_valley;               ///< 1 less that, out to 12
  std::array<Footing, 2> footings;    ///< at 2.5 and 6 radii
  Sharpness sharpness;
  std::array<Contrast, kFeatureLevels> contrasts;
  std::array<Background, kFeatureLevels> backgrounds;
  std::array<Surroundings, 3> surroundings;  ///< within 32, 96 and 224 pixels
  std::array<Roughness, 2> roughness;        ///< on the levels 0 and 2
  float border, border_over_radius;          ///< its distance
  float height_over_grain, grain_excess;
  std::array<float, 2> prominence_over_noise,
      mass_over_noise;  ///< on the levels 0 and 2; the mass is times the radius

  std::array<float, kFeatureLevels + 1>
      support;  ///< over_clutter here, in each level's contrast and in the match
  std::array<Neighbours, kMerits> neighbours;
};

inline constexpr int kFeatureVersion = 2;
inline constexpr int kFeatures = sizeof(Features) / sizeof(float);

/// In the image's units, and never 0.
inline float prominence_of(const Outline& spot, const Features& features) {
  return spot.height * std::max(features.prominence, 0.01f);
}

/// Describes a peak by itself, as if level `finest` were the frame, so that larger targets look like the
/// usual ones.
Features describe(const NoiseMap& noise, const Candidate& peak, const Outline& spot, int finest);

/// Describes each peak among the others, as (peak, feature). With `sized`, the user has asked for targets of
/// the peaks' sizes.
Array<float> describe(const NoiseMap& noise, std::span<const Candidate> peaks, bool sized, Threads threads);

}  // namespace dimtarget
