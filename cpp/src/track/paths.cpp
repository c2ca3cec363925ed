#include "track/paths.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "image/suppression.hpp"
#include "track/fitted.hpp"

namespace dimtarget {
namespace {

constexpr double kFaintest = 3;  // the height that a path expects at the least
constexpr double kSeed = 2.8;
constexpr double kFastest = 5;
constexpr double kMostPerFrame = 7;
constexpr double kMostCarried = 24;
constexpr double kSeedInClutter = 4.2;
constexpr double kFastestDrift = 1.5;
constexpr float kHighest = 10;
constexpr Index kReach = 2;

bool rules(const Noise& noise) { return noise.share > 0.5f; }

const Noise& noise_at(const HeightMap& map, Point position) {
  return map.noise_at(position.real(), position.imag());
}

/// The normal value that is as rare as `height` is in that noise, or in clutter.
float normal_value(const Noise& noise, float height) {
  if (rules(noise)) return noise.quantum > 0 && height > 0 ? noise.normal_value(height) : height;
  constexpr float kKnee = 1.5f;
  return height < kKnee ? height : kKnee + 0.6f * (height - kKnee);
}

double log_ratio(double expected, double height) { return expected * (height - expected / 2); }

/// Updates `state` by the heights around it. Returns the log of the likelihood ratio, and the height found.
std::pair<double, double> weigh(const HeightMap& map, Kinematics& state, double expected) {
  const Rect window = Rect::near(state.position.real(), state.position.imag(), kReach) &
                      Rect{0, 0, map.heights.rows(), map.heights.cols()};
  const Noise& noise = noise_at(map, state.position);
  const float spread = state.position_variance + 0.15;  // a pixel stands for the square around it
  const auto prior = [&](Index first, double centre) {
    std::array<float, 2 * kReach + 1> weights{};
    for (Index i = 0; i < std::ssize(weights); ++i)
      weights[i] = std::exp(-std::norm(static_cast<float>(first + i - centre)) / (2 * spread));
    return weights;
  };
  const auto down = prior(window.row, state.position.real()),
             across = prior(window.col, state.position.imag());
  double total = 1e-30, square = 0, found = 0;
  Point mean = 0;
  window.for_each([&](Index r, Index c) {
    const float chance = down[r - window.row] * across[c - window.col];
    const float height = std::min(normal_value(noise, map.heights[r][c]), kHighest);
    if (chance < 1e-3f) return;
    const double weight = chance * std::exp(static_cast<float>(log_ratio(expected, height)));
    const Point offset = Point(r, c) - state.position;
    total += weight;
    mean += weight * offset;
    square += weight * std::norm(offset);
    found += weight * height;
  });
  mean /= total;
  const double ratio = total / (2 * std::numbers::pi * spread);
  // The target may have dipped out of sight, which leaves the prediction as it was.
  const double seen = ratio / (ratio + 0.05);
  const double shrink = state.position_variance / spread;
  const double variance = std::min(
      shrink * shrink * (square / total - std::norm(mean)) / 2 + (1 - shrink) * state.position_variance,
      state.position_variance);
  state.revise(state.position + seen * shrink * mean, std::lerp(state.position_variance, variance, seen));
  return {std::log(ratio + 0.001), found / total};
}

/// The correlation, where noise rules, between a map and the one before, whose pixels have moved by `motion`.
double correlation(const HeightMap& map, const Plane<float>& before, const Motion& motion) {
  const Plane<float>& now = map.heights;
  const Rect area{0, 0, now.rows(), now.cols()};
  const Motion back = motion.inverse();
  const Tiling runs(area.rows, area.cols, 1, 32);
  double product = 0, energy = 1e-9;
  for (Index i = 0; i < std::min<Index>(runs.size(), 128); ++i) {
    const Rect run = runs[scattered_point(i, runs.size(), 1).first];
    if (!rules(map.noise_at(run.row, run.col))) continue;
    const Point offset = back(Point(run.row, run.col)) - Point(run.row, run.col);
    const Index down = std::lround(offset.real()), across = std::lround(offset.imag());
    (run & Rect{-down, -across, area.rows, area.cols}).for_each([&](Index r, Index c) {
      const float x = std::clamp(now[r][c], -3.0f, 3.0f),
                  y = std::clamp(before[r + down][c + across], -3.0f, 3.0f);
      product += x * y;
      energy += (x * x + y * y) / 2;
    });
  }
  return product / energy;
}

/// The heights 3 pixels from a position: the mean of both sides, along four directions.
std::array<float, 4> heights_beside(const HeightMap& map, Point position) {
  const Index row = std::lround(position.real()), col = std::lround(position.imag());
  const auto at = [&](Index down, Index across) {
    return std::clamp(map.heights[std::clamp<Index>(row + down, -1, map.heights.rows())]
                                 [std::clamp<Index>(col + across, -1, map.heights.cols())],
                      -kHighest, kHighest) /
           2;
  };
  return {at(0, 3) + at(0, -3), at(3, 0) + at(-3, 0), at(2, 2) + at(-2, -2), at(2, -2) + at(-2, 2)};
}

}  // namespace

bool PathFinder::sums_evidence(const HeightMap& map, Point position) const {
  return rules(noise_at(map, position)) && subject_ == Subject::change && fixed_share_ < 0.2 &&
         scene_share_ < 0.06;
}

void PathFinder::follow(const HeightMap& map, const Motion& motion, const Lapse& lapse) {
  for (Path& path : paths_) {
    const bool sums = sums_evidence(map, path.state.position);
    path.state.predict(motion, lapse, sums ? 0.01 : 0.02, sums ? 0.02 : 0.05);
    const auto [gained, height] = weigh(map, path.state, std::clamp(0.8 * path.height, kFaintest, 6.0));
    path.seen = gained > -5.5 && height > path.height - 3.5;
    path.evidence = std::min(path.evidence, kMostCarried) + std::min(gained, kMostPerFrame);
    const double frames = std::min(++path.age + 1, 16);
    path.height += (height - path.height) / frames;
    const auto beside = heights_beside(map, path.state.position);
    for (std::size_t i = 0; i < beside.size(); ++i) path.beside[i] += (beside[i] - path.beside[i]) / frames;
    path.origin = path.age <= 2 ? path.state.position : motion(path.origin);
    // While it stays put on the sensor, a bump of the sensor's fixed pattern would explain it.
    if (std::abs(path.state.position - path.on_sensor) > 1.5) {
      path.on_sensor = path.state.position;
    } else if (sums && fixed_share_ > 0.05) {
      path.evidence = std::min(
          path.evidence, path.height * path.height * frames / (2 + 2 * (frames - 1) * fixed_share_) - 4);
    }
  }
  std::erase_if(paths_, [&](const Path& path) {
    return path.evidence < 1 || (path.height < 2.6 && !sums_evidence(map, path.state.position));
  });
}

void PathFinder::start_paths(const HeightMap& map, const Motion& motion, double elapsed) {
  const double reach = (subject_ == Subject::frame ? kFastestDrift : kFastest) * std::min(elapsed, 3.0);
  const std::vector<Peak> earlier = std::exchange(peaks_, {});
  DiscIndex reaches;
  for (const Peak& peak : earlier)
    reaches.add(motion(peak.position).real(), motion(peak.position).imag(), reach);

  const float gate =
      subject_ == Subject::change && std::ranges::any_of(map.noise, rules) ? kSeed : kSeedInClutter;
  for (Index row = 0; row < map.heights.rows(); ++row) {
    for (const Index col :
         peaks_in_row(map.heights.at(row, 0), map.heights[row], map.heights.cols(), 1, gate)) {
      const Point at(row, col);
      if (map.heights[row][col] <= kSeedInClutter && !sums_evidence(map, at)) continue;
      const Peak peak = peaks_.emplace_back(Peak{at, normal_value(noise_at(map, at), map.heights[row][col])});
      reaches.for_each_at(row, col, [&](Index i) {
        const Point step = peak.position - motion(earlier[i].position);
        if (std::norm(step) > reach * reach) return;
        constexpr double kVariance = 0.25;  // of a faint peak's position
        const Kinematics state{peak.position, step / elapsed, kVariance, kVariance / elapsed,
                               2 * kVariance / (elapsed * elapsed)};
        // The fainter of the two speaks for both, or a bright target would vouch for any noise near it.
        const double height = std::min({earlier[i].height, peak.height, kHighest});
        const double evidence = 2 * std::min(log_ratio(kFaintest, height), 6.0) -
                                std::log(std::numbers::pi * kFastest * kFastest);
        paths_.push_back({state, evidence, height, peak.position, peak.position});
      });
    }
  }
}

// Paths that meet feed on one peak. The strongest keeps it, though a well-founded other may be crossing.
void PathFinder::thin_out() {
  std::ranges::stable_sort(paths_, std::greater{}, &Path::evidence);
  constexpr double kSamePlace = 2;
  Suppression<Path> stronger;
  for (const Path& path : paths_) {
    const Point at = path.state.position;
    const auto covers = [&](const Path& other) {
      const bool alike = std::norm(other.state.velocity - path.state.velocity) < 0.5 * 0.5;
      return std::norm(other.state.position - at) < kSamePlace * kSamePlace &&
             (alike || (path.age < 2 && other.evidence > 10));
    };
    if (!stronger.suppressor(at.real(), at.imag(), covers))
      stronger.keep(path, at.real(), at.imag(), kSamePlace);
  }
  paths_ = std::move(stronger).kept();
}

void PathFinder::measure_persistence(const HeightMap& map, const Motion& motion) {
  if (subject_ != Subject::change || last_heights_.rows() != map.heights.rows() ||
      last_heights_.cols() != map.heights.cols())
    return;
  fixed_share_ += 0.5 * (correlation(map, last_heights_, {}) - fixed_share_);
  scene_share_ += 0.5 * (correlation(map, last_heights_, motion) - scene_share_);
}

double PathFinder::score(const Path& path, const HeightMap& map) const {
  if (sums_evidence(map, path.state.position)) {
    const double travel = std::abs(path.state.position - path.origin);
    // What is left of a sharp detail stays put, and a path can slide along what is left of an edge.
    const bool artefact =
        travel < 1.5 || std::ranges::max(path.beside) > 0.25 * path.height + 1.2 / std::sqrt(path.age + 1.0);
    return artefact ? 0 : path.evidence / std::numbers::ln10 + 1.8;
  }
  const std::optional<PathTerms> terms = terms_of(path);
  if (!terms) return 0;
  const PathTerms& weights = subject_ == Subject::frame ? fitted::kPathInFrame : fitted::kPathInChange;
  return weights.height * terms->height + weights.travel * terms->travel + weights.age * terms->age +
         weights.one;
}

std::optional<PathTerms> PathFinder::terms_of(const Path& path) const {
  const float travel = std::abs(path.state.position - path.origin);
  if (path.evidence < 5 || (subject_ == Subject::frame && (travel < 0.7f || path.age < 5))) return {};
  return PathTerms{std::log(static_cast<float>(path.height)), std::log(std::min(travel, 8.0f) + 0.5f),
                   std::log1p(std::min<float>(path.age, 30))};
}

std::vector<std::pair<Point, PathTerms>> PathFinder::in_clutter(const HeightMap& map) const {
  std::vector<std::pair<Point, PathTerms>> found;
  for (const Path& path : paths_) {
    const std::optional<PathTerms> terms = terms_of(path);
    if (terms && path.seen && !sums_evidence(map, path.state.position))
      found.emplace_back(path.state.position, *terms);
  }
  return found;
}

Candidates PathFinder::advance(HeightMap& map, const Motion& frame_motion, const Lapse& lapse,
                               double least_score) {
  const Motion motion{frame_motion.factor, frame_motion.shift / map.pitch};
  measure_persistence(map, motion);
  follow(map, motion, lapse);
  start_paths(map, motion, lapse.periods);
  thin_out();

  Candidates found;
  for (const Path& path : paths_) {
    const float score = this->score(path, map) + 2 * std::log10(map.pitch);
    if (score < least_score || !path.seen) continue;
    const Point position = (path.state.position + Point(0.5, 0.5)) * map.pitch - Point(0.5, 0.5);
    found.push_back(
        {.kind = Kind::path,
         .row = position.real(),
         .col = position.imag(),
         .sigma = map.sigma,
         .sign = map.sign,
         .standing = {.noise = {.share = sums_evidence(map, path.state.position) ? 1.0f : 0.0f}},
         .position_error = static_cast<float>(std::sqrt(path.state.position_variance) * map.pitch),
         .score = score});
  }
  std::swap(last_heights_, map.heights);
  return found;
}

void PathFinder::discredit(const Candidate& end, double pitch) {
  const Point at = (Point(end.row, end.col) + Point(0.5, 0.5)) / pitch - Point(0.5, 0.5);
  for (Path& path : paths_) {
    if (std::norm(path.state.position - at) < 1) path.evidence = std::min(path.evidence, kMostPerFrame);
  }
}

void PathFinder::archive(model::Archive& archive) {
  archive(subject_, paths_, peaks_, last_heights_, fixed_share_, scene_share_);
  model::expect(last_heights_.rows() == 0 || last_heights_.margin() == 1, "its paths are not whole");
}

}  // namespace dimtarget
