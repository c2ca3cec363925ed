#include "detect/point_scan.hpp"

#include <cmath>

#include "image/parallel.hpp"

namespace dimtarget {
namespace {

// Only peaks of the quick, centred response get the full match. So that `least` changes no score, a peak's
// statistic is held to its quick height over the slack, unless that height opens every gate.
constexpr double kOpenGate = 4.5;
constexpr double kSlackInClutter = 0.62;
constexpr double kSlackInNoise = 0.75;

// In Gaussian noise a window seldom measures this many deviations. Beside a bright source it does.
constexpr float kGuard = 1.3f;

/// A target may lose its centre pixel, and needs some pixels around it to measure the noise on.
bool is_searchable(const Level& level, Index row, Index col) {
  return (level.has(row, col) || level.count_valid(Rect::around(row, col, 1)) >= 6) &&
         level.count_valid(Rect::around(row, col, kEnergyRadius)) >= 7;
}

}  // namespace

PointScan::PointScan(const ContrastMap& map, const TargetShape& shape, double variance_floor,
                     const std::optional<SteadyLevel>& steady, Threads threads)
    : map_(map),
      level_(map.level()),
      sigma_(shape.sigma * level_.pitch()),
      flux_(shape.flux),
      whitening_(level_, steady && steady->even && steady->count_size == 0, threads),
      filter_(whitening_, shape, map.sign()),
      pixel_floor_(variance_floor),
      floor_(variance_floor * whitening_.noise_gain()) {
  if (!steady) return;
  const std::vector<float> responses = sample_responses(*steady, threads);
  const Noise noise = Noise::measure(responses, floor_, steady->count_size * filter_.pixel_response());
  // Photons arrive one by one, which leaves a predictor nothing to use. The steps of a compressed frame do
  // not.
  const bool true_counts =
      steady->count_size == 0 || whitening_.noise_gain() < 1.15 || shows_lone_counts(map);
  if (steady->assumed || (true_counts && (steady->count_size > 0 || has_gaussian_tails(responses, noise))))
    noise_ = noise;
}

/// Four responses from each plain cell of up to 32 blocks, spread over the level.
std::vector<float> PointScan::sample_responses(const SteadyLevel& steady, Threads threads) const {
  const Tiling blocks(map_.cells().rows, map_.cells().cols, 8, 16);
  const Index count = std::min<Index>(blocks.size(), 32);
  return collect_from_tiles<float>(
      {count, 1, 1}, threads, [&](const Rect& task, std::vector<float>& responses) {
        thread_local Patch errors, response;
        const Index i = task.row;
        const Rect cells = blocks[count < blocks.size() ? scattered_point(i, blocks.size(), 1).first : i];
        const Rect block = pixels_of(cells) & level_.area();
        whitening_.apply(level_, block.grown(filter_.radius()), errors);
        filter_.respond(level_, errors, block, response);
        cells.for_each([&](Index row, Index col) {
          if (!steady.is_plain(row, col)) return;
          const Rect cell = pixels_of({row, col, 1, 1}) & block;
          for (Index r = cell.row; r < cell.bottom(); r += 2) {
            for (Index c = cell.col; c < cell.right(); c += 2) responses.push_back(response(r, c));
          }
        });
      });
}

Scoring PointScan::scoring() const {
  if (noise_) return noise_->scoring(filter_.peak_density(level_));
  return point_score_in_clutter;
}

double PointScan::statistic(const MatchedFilter::Match& match, Index row, Index col) const {
  if (noise_) {
    return match.response / std::max(noise_->deviation, double{std::sqrt(match.wide_variance) / kGuard});
  }
  // The tails are heavier where the frame is rougher than is usual for it, and where the window is cut short.
  const double roughness =
      4 * (map_.energy_around(row / kCell, col / kCell) + ContrastMap::kNoiseGain * pixel_floor_);
  const Rect window = Rect::around(row, col, 2);
  const double cut = static_cast<double>(level_.largest_overlap(window.rows)) / level_.count_valid(window);
  return match.response * std::exp(-0.3 * std::log(match.near_variance + floor_) -
                                   0.2 * std::log(match.wide_variance + floor_) - 0.04 * std::log(roughness) -
                                   0.25 * std::log(cut));
}

Candidate PointScan::candidate_at(const MatchedFilter::Match& match, Index row, Index col,
                                  float statistic) const {
  Candidate candidate{.row = level_.to_frame(row + match.down),
                      .col = level_.to_frame(col + match.across),
                      .statistic = statistic,
                      .sigma = sigma_,
                      .sign = map_.sign()};
  if (flux_) {
    candidate.position_error = filter_.position_error(match);
    candidate.amplitude = match.amplitude;
    candidate.flux = match.amplitude * *flux_;
  }
  return candidate;
}

Candidates PointScan::run(double least, Threads threads, Plane<float>* heights) const {
  const double slack = noise_ ? kSlackInNoise : kSlackInClutter;
  const float gate = std::min(slack * least, kOpenGate);
  constexpr float kPerPixel = 1.0f / ((2 * kEnergyRadius + 1) * (2 * kEnergyRadius + 1) - 1);
  const LocalVariance rule = noise_ ? LocalVariance{static_cast<float>(noise_->deviation * noise_->deviation),
                                                    0, kPerPixel / (kGuard * kGuard)}
                                    : LocalVariance{0, floor_, kPerPixel};
  const Rect area = level_.area();
  if (heights) heights->reshape_with_zero_margin(area.rows, area.cols, 1);

  return collect_from_tiles<Candidate>(
      {area.rows, area.cols}, threads, [&](const Rect& tile, Candidates& found) {
        thread_local Patch errors, response;
        std::vector<float> own_line(heights ? 0 : tile.cols + kMaxLanes);
        whitening_.apply(level_, tile.grown(filter_.radius() + 1), errors);
        response.cover(tile.grown(1));
        response.zero_outside(area);
        filter_.respond_quickly(errors, tile.grown(1) & area, response);

        for (Index row = tile.row; row < tile.bottom(); ++row) {
          float* line = heights ? (*heights)[row] + tile.col : own_line.data();
          detect_kernels().normalise(response.at(row, tile.col).data, errors.at(row, tile.col), tile.cols,
                                     rule, line);
          for (const Index offset : peaks_in_row(response.at(row, tile.col), line, tile.cols, gate)) {
            const Index col = tile.col + offset;
            if (!is_searchable(level_, row, col)) continue;
            const auto match = filter_.match(level_, errors, row, col);
            const double limit = line[offset] < kOpenGate ? line[offset] / slack : HUGE_VAL;
            const float statistic = std::min(this->statistic(match, row, col), limit);
            if (statistic < least) continue;
            found.push_back(candidate_at(match, row, col, statistic));
          }
        }
      });
}

std::span<const Index> peaks_in_row(Source response, const float* heights, Index cols, float gate) {
  thread_local std::vector<Index> peaks;
  peaks.resize(cols);
  return std::span(peaks).first(detect_kernels().find_peaks(response, heights, cols, gate, peaks.data()));
}

}  // namespace dimtarget
