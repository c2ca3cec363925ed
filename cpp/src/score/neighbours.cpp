#include "score/neighbours.hpp"

#include <Eigen/Core>

#include "image/curves.hpp"
#include "image/disc_index.hpp"

namespace dimtarget {
namespace {

using Merits = Eigen::Array<float, kMerits, 1>;

constexpr Index kSquare = 32;            // pixels: the most prominent peak in each speaks for it
constexpr float kNear = 96, kFar = 224;  // a neighbour counts for less and less between these distances
constexpr float kStronger = 1.4f, kWeaker = 0.65f;  // peaks between these are alike, and count for nothing

Merits merits_of(const Outline& spot, const Features& features) {
  const float prominence = prominence_of(spot, features);
  return {features.over_clutter + 1e-3f, spot.height, prominence, prominence * spot.radius};
}

void describe_support(std::span<const Candidate> peaks, std::span<Features> features) {
  DiscIndex places;
  for (const Candidate& peak : peaks) places.add(peak.row, peak.col, 1 + peak.sigma);
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    const auto support = [&](std::size_t from, std::size_t to) {
      const Candidate& other = peaks[from];
      const int scan = other.kind == Kind::blob ? std::min(other.depth, kFeatureLevels - 1) : kFeatureLevels;
      features[to].support[scan] = std::max(features[to].support[scan], other.standing.over_clutter);
    };
    places.for_each_at(peaks[i].row, peaks[i].col, [&](Index j) {
      const double down = peaks[i].row - peaks[j].row, across = peaks[i].col - peaks[j].col,
                   reach = 1 + peaks[j].sigma;
      if (down * down + across * across <= reach * reach) support(i, j), support(j, i);
    });
  }
}

}  // namespace

void describe_neighbours(const Rect& frame, std::span<const Candidate> peaks, std::span<const Outline> spots,
                         std::span<Features> features, Threads threads) {
  describe_support(peaks, features);
  const Rect squares{0, 0, frame.rows / kSquare + 1, frame.cols / kSquare + 1};
  const auto square_of = [&](const Outline& spot) {
    return std::pair(std::clamp<Index>(spot.row / kSquare, 0, squares.rows - 1),
                     std::clamp<Index>(spot.col / kSquare, 0, squares.cols - 1));
  };
  std::vector<Merits> merits;
  Array<std::int32_t> leaders({squares.rows, squares.cols}, -1);
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    merits.push_back(merits_of(spots[i], features[i]));
    const auto [row, col] = square_of(spots[i]);
    std::int32_t& leader = leaders(row, col);
    if (leader < 0 || merits[i][2] > merits[leader][2]) leader = i;
  }
  for_each_tile({std::ssize(peaks), 1, 256}, threads, [&](const Rect& batch) {
    for (Index i = batch.row; i < batch.bottom(); ++i) {
      const Outline& spot = spots[i];
      const auto [row, col] = square_of(spot);
      Merits strongest = Merits::Zero(), stronger = strongest, next = strongest, weaker = strongest;
      (Rect::around(row, col, kFar / kSquare) & squares).for_each([&](Index r, Index c) {
        const Index j = leaders(r, c);
        if (j < 0) return;
        const float down = spot.row - spots[j].row, across = spot.col - spots[j].col;
        const float distance = std::sqrt(down * down + across * across), weight = ramp(distance, kFar, kNear);
        if (distance < 2 + 1.5f * std::max(spot.radius, spots[j].radius)) return;
        const Merits ratio = merits[j] / merits[i], above = (ratio - kStronger).max(0.0f).min(4.0f);
        const Merits below = ratio * ((kWeaker - ratio) * 10).max(0.0f).min(1.0f);
        strongest = strongest.max(weight * above);
        stronger += weight * (4 * above).min(1.0f);
        next = next.max(weight * below);
        weaker += weight * below.square();
      });
      for (int k = 0; k < kMerits; ++k)
        features[i].neighbours[k] = {strongest[k], stronger[k], next[k], weaker[k]};
    }
  });
}

}  // namespace dimtarget
