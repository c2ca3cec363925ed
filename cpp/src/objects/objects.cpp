#include "objects/objects.hpp"

#include <numbers>

#include "image/parallel.hpp"
#include "objects/footprint.hpp"
#include "objects/shape.hpp"
#include "objects/streak.hpp"
#include "score/spike.hpp"

namespace dimtarget {

std::vector<Spot> measure(const Pyramid& image, const Candidate& candidate) {
  const auto as_found = [&](double amplitude, double flux) {
    return std::vector{
        Spot{candidate.row, candidate.col, candidate.sigma, amplitude, flux, 0, candidate.position_error}};
  };
  if (candidate.kind == Kind::pattern) return as_found(candidate.amplitude, candidate.flux);
  std::vector<Spot> spots = fit_spots(image, candidate);
  if (candidate.kind == Kind::path) {  // its position is better than one fitted to a single faint image
    const double amplitude = spots[0].amplitude;
    if (!(amplitude > 0)) return {};
    return as_found(amplitude, amplitude * 2 * std::numbers::pi * candidate.sigma * candidate.sigma);
  }
  std::erase_if(spots, [](const Spot& spot) { return !(spot.amplitude > 0); });
  const auto whole = spots.empty() ? std::nullopt : trace_object(image[0], spots[0], candidate.sign);
  return whole ? std::vector{*whole} : spots;
}

void Objects::add(const Pyramid& image, Candidates candidates, bool demote_spikes, Threads threads) {
  const auto demoted = [&](double score, bool spike) {
    return spike && demote_spikes ? std::min<double>(score, kHighestSpikeScore) : score;
  };
  for (Candidate& candidate : candidates)
    candidate.score = demoted(budget_.final_score(candidate.score), candidate.spike);
  std::erase_if(candidates,
                [&](const Candidate& candidate) { return candidate.score < budget_.least_score; });
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::score);

  // A path overshoots a target that turns, and goes on for a frame or two on its past evidence.
  const auto part = [&](double row, double col, const Candidate& candidate) {
    const bool spike = demote_spikes && candidate.score > kHighestSpikeScore &&
                       candidate.kind != Kind::pattern && is_spike(frame_, row, col, candidate.sign);
    return ObjectList::Part{row, col, candidate.sign, demoted(candidate.score, spike),
                            candidate.kind == Kind::path};
  };
  // Fits run side by side in batches. The rows of earlier batches spare most of the repeated ones.
  const Index batch = thread_count(threads) == 1 ? 1 : std::clamp<Index>(std::ssize(candidates) / 8, 1, 1024);
  std::vector<std::vector<Spot>> spots(batch);
  std::vector<ObjectList::Part> parts(batch);
  for (Index first = 0; first < std::ssize(candidates); first += batch) {
    const Index count = std::min(batch, std::ssize(candidates) - first);
    parallel_for(count, threads, [&](Index i) {
      const Candidate& candidate = candidates[first + i];
      parts[i] = part(candidate.row, candidate.col, candidate);
      if (list_.owner(parts[i])) return;
      spots[i] = measure(image, candidate);
      for (Spot& spot : spots[i]) {
        spot.extent = extent_of(image, spot, candidate.sign);
        if (candidate.kind != Kind::pattern)
          spot = trace_streak(image[0], spot, candidate.sign).value_or(spot);
      }
    });
    for (Index i = 0; i < count; ++i) {
      if (list_.absorb(parts[i])) continue;
      for (const Spot& spot : spots[i]) {
        const ObjectList::Part measured = part(spot.row, spot.col, candidates[first + i]);
        if (list_.absorb(measured)) continue;
        if (auto row = row_for(spot, candidates[first + i], image.survey().unit)) {
          row->score = measured.score;
          list_.add(*row, spot.moments);
        }
      }
    }
  }
}

std::vector<Detection> Objects::rows() && {
  std::vector<Detection> rows = std::move(list_).rows();
  std::erase_if(rows, [&](const Detection& row) { return row.score < budget_.least_score; });
  return rows;
}

std::optional<Detection> Objects::row_for(const Spot& spot, const Candidate& candidate, double unit) {
  const Rect area = frame_.area();
  Detection target{.row = std::clamp(spot.row, -0.49, area.rows - 0.51),
                   .col = std::clamp(spot.col, -0.49, area.cols - 0.51),
                   .amplitude = candidate.sign * unit * spot.amplitude,
                   .flux = candidate.sign * unit * spot.flux,
                   .size = kWidthPerSigma * spot.sigma,
                   .position_error = spot.position_error,
                   .length = spot.extent.length,
                   .width = spot.extent.width,
                   .angle = spot.extent.angle};
  if (frame_.count_valid(Rect::near(target.row, target.col, 1)) == 0) return {};
  const Rect footprint = Rect::near(target.row, target.col, std::max(2 * spot.sigma, 1.0));
  const Rect inside = footprint & area;
  if ((inside.rows < footprint.rows && area.rows > 1) || (inside.cols < footprint.cols && area.cols > 1))
    target.flags |= kEdge;
  if (frame_.count_valid(inside) < inside.area()) target.flags |= kMasked;
  if (is_clipped(inside, candidate.sign)) target.flags |= kSaturated;
  if (candidate.kind != Kind::pattern && is_spike(frame_, target.row, target.col, candidate.sign))
    target.flags |= kSpike;
  return target;
}

bool Objects::is_clipped(const Rect& core, float sign) {
  float top = -HUGE_VALF;
  Index count = 0;
  core.for_each([&](Index r, Index c) {
    if (frame_.missing[r][c]) return;
    const float value = sign * frame_.pixels[r][c];
    count = value > top ? 1 : count + (value == top);
    top = std::max(top, value);
  });
  if (count < 2) return false;
  std::optional<float>& extreme = extremes_[sign > 0];
  if (!extreme)
    extreme =
        image_kernels().highest(frame_.pixels.at(0, 0), frame_.pixels.rows(), frame_.pixels.cols(), sign);
  return top >= *extreme;
}

}  // namespace dimtarget
