#include "match/match_scan.hpp"

#include <cmath>

#include "match/kernels.hpp"

namespace dimtarget {
namespace {

// Only peaks of the quick, centred response get the full match. So that the gate changes no score, a peak's
// heights are held to its quick height over the slack, unless that height opens every gate.
constexpr float kOpenGate = 4.5f;
constexpr float kSlackInClutter = 0.62f;
constexpr float kSlackInNoise = 0.68f;

/// A target may lose its centre pixel, and needs some pixels around it to measure the noise on.
bool is_searchable(const Level& level, Index row, Index col) {
  return (level.has(row, col) || level.count_valid(Rect::around(row, col, 1)) >= 6) &&
         level.count_valid(Rect::around(row, col, kEnergyRadius)) >= 7;
}

Resolution resolution_of(const MatchScan::Task& task) {
  return task.noise.resolution(task.depth, {task.residual.noise_gain(), task.filter.gains().peak});
}

/// Until the noise is measured, its `over_noise` holds the limit that the quick height sets, in deviations.
Candidate candidate_at(const MatchScan::Task& task, const Patch& errors, Index row, Index col, float sign,
                       float quick_height, float floor) {
  const Level& level = task.noise.image()[task.depth];
  const MatchedFilter::Match match = task.filter.match(level, errors, row, col, sign);
  const Rect window = Rect::around(row, col, 2);
  const float held = quick_height < kOpenGate ? quick_height : HUGE_VALF;
  Standing standing{
      .response = match.response,
      .noise = {},
      .near = std::sqrt(match.near_variance + floor),
      .wide = std::sqrt(match.wide_variance + floor),
      .coverage = static_cast<float>(level.count_valid(window)) / level.largest_overlap(window.rows),
      .over_noise = held / kSlackInNoise};
  const float clutter = task.weights.clutter_of(standing);
  standing.over_clutter =
      std::min(match.response / clutter * std::sqrt(std::sqrt(standing.coverage)), held / kSlackInClutter);
  const TargetShape& shape = task.filter.shape();
  Candidate candidate{.kind = shape.flux ? Kind::pattern : Kind::point,
                      .depth = task.depth,
                      .row = level.to_frame(row + match.down),
                      .col = level.to_frame(col + match.across),
                      .sigma = static_cast<float>(shape.sigma * level.pitch()),
                      .sign = sign,
                      .standing = standing};
  if (shape.flux) {
    candidate.position_error = task.filter.position_error(match);
    candidate.amplitude = match.amplitude;
    candidate.flux = match.amplitude * *shape.flux;
  }
  return candidate;
}

}  // namespace

Candidates MatchScan::run(const Task& task) {
  const Level& level = task.noise.image()[task.depth];
  const Rect area = level.area();
  cells_.reshape(level, 1);
  if (task.keep_images) {
    response_.reshape(area.rows, area.cols);
    over_clutter_.reshape(area.rows, area.cols);
  }
  Candidates peaks =
      collect_from_tiles<Candidate>({area.rows, area.cols}, task.threads,
                                    [&](const Rect& tile, Candidates& found) { scan(task, tile, found); });
  regions_.measure(level, cells_, resolution_of(task), task.threads);
  for (Candidate& peak : peaks) {
    const auto [row, col] = level.nearest(peak.row, peak.col);
    Standing& standing = peak.standing;
    const bool lawful = standing.noise.share > 0;
    standing.noise = noise_at(task, row, col, peak.sign);
    standing.noise.share *= lawful;
    const float deviation = standing.noise.deviation;
    standing.over_noise = std::min(standing.response * std::min(kGuard * deviation / standing.wide, 1.0f),
                                   standing.over_noise * deviation);
  }
  return peaks;
}

void MatchScan::scan(const Task& task, const Rect& tile, Candidates& found) {
  const Level& level = task.noise.image()[task.depth];
  const float floor = resolution_of(task).least_variance;
  const float in_clutter = std::min(kSlackInClutter * task.gate.over_clutter, kOpenGate);
  const float gate = std::min(in_clutter, kSlackInNoise * task.gate.normal_value);

  thread_local Patch errors, response;
  thread_local std::vector<float> own_line;
  own_line.resize(tile.cols + kMaxLanes);
  task.residual.apply(level, tile.grown(task.filter.radius() + 1), errors);
  response.cover(
      {tile.row - 1, tile.col - 1, round_up(tile.rows, kCell) + 2, round_up(tile.cols, kCell) + 2});
  response.zero_outside(level.area());
  task.filter.respond(level, errors, tile.grown(1) & level.area(), response);
  for (Index row = tile.row; row < tile.bottom(); ++row) {
    const Source responses = response.at(row, tile.col);
    float* line = task.keep_images ? over_clutter_[row] + tile.col : own_line.data();
    match_kernels().normalise(responses.data, errors.at(row, tile.col), tile.cols, floor, line);
    if (task.keep_images) std::copy_n(responses.data, tile.cols, response_[row] + tile.col);
    for (const float sign : task.signs) {
      for (const Index offset : peaks_in_row(responses, line, tile.cols, sign, gate)) {
        const Index col = tile.col + offset;
        const bool lawful = task.noise.lawfulness(level.to_frame(row), level.to_frame(col)) > 0;
        if ((!lawful && sign * line[offset] <= in_clutter) || !is_searchable(level, row, col)) continue;
        Candidate peak = candidate_at(task, errors, row, col, sign, sign * line[offset], floor);
        peak.standing.noise.share = lawful;
        if (lawful || peak.standing.over_clutter >= task.gate.over_clutter) found.push_back(peak);
      }
    }
  }
  cells_.summarise(level, tile, response);
}

Noise MatchScan::noise_at(const Task& task, Index row, Index col, float sign) const {
  return task.noise.in_filter(regions_, task.filter.gains(), task.depth, row, col, sign);
}

void MatchScan::heights(const Task& task, float sign, Plane<float>& heights) const {
  const Rect area = task.noise.image()[task.depth].area();
  heights.reshape_with_zero_margin(area.rows, area.cols, 1);
  for_each_tile(regions_.bands(), task.threads, [&](const Rect& bands) {
    std::vector<float> gain(area.cols + kMaxLanes), share(gain.size());
    bands.for_each([&](Index band, Index i) {
      const Rect part = pixels_of(regions_.cells_of(band * bands.cols + i)) & area;
      const Noise noise = noise_at(task, part.row, part.col, sign);
      std::fill_n(&gain[part.col], part.cols, 1 / noise.deviation);
      std::fill_n(&share[part.col], part.cols, noise.share);
      for (Index r = part.row; i + 1 == bands.cols && r < part.bottom(); ++r)
        match_kernels().blend_heights(over_clutter_[r], response_[r], gain.data(), share.data(), area.cols,
                                      sign, heights[r]);
    });
  });
}

void MatchScan::judge(const Task& task, float sign, Threshold& threshold, double rate,
                      Candidates& peaks) const {
  // Thresholds remember the frame's own units.
  const Level& level = task.noise.image()[task.depth];
  const double unit = task.noise.image().survey().unit * task.filter.length();
  Image statistic({level.pixels.rows(), level.pixels.cols()});
  level.area().for_each(
      [&](Index r, Index c) { statistic(r, c) = level.missing[r][c] ? NAN : sign * unit * response_[r][c]; });
  const Decision decision =
      threshold.decide(statistic, std::clamp(rate, 1e-30, 0.1),
                       unit * std::sqrt(resolution_of(task).least_variance), task.threads);
  for (Candidate& peak : peaks) {
    const auto [row, col] = level.nearest(peak.row, peak.col);
    if (peak.sign == sign) peak.standing.given_score = decision.score(statistic(row, col), row, col);
  }
}

std::span<const Index> peaks_in_row(Source response, const float* heights, Index cols, float sign,
                                    float gate) {
  thread_local std::vector<Index> peaks;
  peaks.resize(cols);
  return std::span(peaks).first(
      match_kernels().find_peaks(response, heights, cols, sign, gate, peaks.data()));
}

}  // namespace dimtarget
