#include "track/registration.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>

#include "image/order.hpp"
#include "image/parallel.hpp"
#include "track/coarse_shift.hpp"
#include "track/kernels.hpp"
#include "track/resample.hpp"

namespace dimtarget {
namespace {

/// The roughest place in each of about 64 parts of the frame, judged at a quarter of the resolution.
std::vector<Point> landmarks(const Pyramid& pyramid) {
  const Level& level = pyramid[std::min(
      pyramid.depths() - 1, std::max(coarse_depth(pyramid[0].area().rows, pyramid[0].area().cols) - 2, 1))];
  const Rect area = level.area();
  const Index side = std::max<Index>(std::sqrt(area.area() / 64), kBlock / level.pitch());
  const Tiling parts(area.rows, area.cols, side, side);
  std::vector<Point> places;
  for (Index i = 0; i < parts.size(); ++i) {
    float roughest = -1;
    Point place;
    parts[i].for_each([&](Index r, Index c) {
      const Source x = level.pixels.at(r, c);
      const float roughness = std::abs(x[0][0] + x[1][1] - x[0][1] - x[1][0]);
      if (roughness > roughest && !level.missing[r][c]) roughest = roughness, place = {r + 0.5, c + 0.5};
    });
    if (roughest >= 0) places.emplace_back(level.to_frame(place.real()), level.to_frame(place.imag()));
  }
  return places;
}

struct Block {
  Rect area;
  Point centre;  // in pixels of the frame
  BlockMoments moments;

  double unexplained() const { return std::max(moments.xx + moments.pp - 2 * moments.xp, 0.0f); }
};

/// Compares blocks of one level with the earlier image under a motion.
class Comparison {
 public:
  Comparison(const Level& before, const Plane<float>& earlier, const Level& now, float gain)
      : before_(before), earlier_(earlier), now_(now), gain_(gain) {}

  std::optional<Block> compare(const Rect& area, const Motion& back, Patch& prediction) const {
    const Point centre(now_.to_frame(area.row + (kBlock - 1) / 2.0),
                       now_.to_frame(area.col + (kBlock - 1) / 2.0));
    const Point offset = (back(centre) - centre) / now_.pitch();
    const Rect window = area.grown(1);
    const Rect source{window.row + std::lround(offset.real()), window.col + std::lround(offset.imag()),
                      window.rows, window.cols};
    if (reachable(window, now_.area(), offset) != window || now_.count_valid(window) < 0.9 * window.area() ||
        before_.count_valid(source) < 0.9 * window.area()) {
      return {};
    }
    prediction.cover(window);
    resample(earlier_, window, offset, gain_, prediction);
    return Block{
        area, centre,
        track_kernels().compare_block(now_.pixels.at(area.row, area.col), prediction.at(area.row, area.col))};
  }

  /// One block at each place, moved inside the part that both frames show.
  std::vector<Block> blocks(const std::vector<Point>& places, const Motion& back) const {
    std::vector<Block> found;
    thread_local Patch prediction;
    for (const Point place : places) {
      const Rect shared = reachable(now_.area(), now_.area(), (back(place) - place) / now_.pitch()).grown(-2);
      if (shared.rows < kBlock || shared.cols < kBlock) continue;
      const auto start = [&](double position, Index first, Index end) {
        return std::clamp<Index>(std::lround(now_.from_frame(position)) - kBlock / 2, first, end - kBlock);
      };
      const Rect area{start(place.real(), shared.row, shared.bottom()),
                      start(place.imag(), shared.col, shared.right()), kBlock, kBlock};
      const auto overlaps = [&](const Block& block) { return 2 * (block.area & area).area() > area.area(); };
      if (std::ranges::any_of(found, overlaps)) continue;
      if (const auto block = compare(area, back, prediction)) found.push_back(*block);
    }
    return found;
  }

  /// How many standard errors better `block` fits under `back` than under no motion.
  double advantage(const Block& block, const Motion& back, double noise) const {
    thread_local Patch moved, unmoved;
    const auto still = compare(block.area, {}, unmoved);
    if (!still || !compare(block.area, back, moved)) return 0;
    const Rect& area = block.area;
    const double apart =
        Block{area,
              {},
              track_kernels().compare_block(moved.at(area.row, area.col), unmoved.at(area.row, area.col))}
            .unexplained();
    // Interpolation smooths the earlier frame's noise, which must not count as a better fit.
    const double by_variance = (still->unexplained() - block.unexplained()) / 2;
    const double by_covariance = block.moments.xp - still->moments.xp;
    const double gained =
        block.moments.xx > 4 * block.unexplained() ? by_variance : std::min(by_variance, by_covariance);
    return gained * kBlock / std::sqrt(apart * (block.unexplained() + noise) + 1e-30);
  }

 private:
  const Level& before_;
  const Plane<float>& earlier_;
  const Level& now_;
  float gain_;
};

/// One Gauss-Newton step for the motion back to the earlier frame. Blocks that want a shift of their own, as
/// on targets and near objects, lose their weight.
Motion refine(const std::vector<Block>& blocks, Motion back, const Level& level, double floor) {
  const Rect area = level.area();
  const double radius = std::hypot(area.rows, area.cols) / 2 * level.pitch();
  const Point middle(area.rows * level.pitch() / 2, area.cols * level.pitch() / 2);
  Eigen::Vector4d step =
      Eigen::Vector4d::Zero();  // the shift, then zoom and turn at `radius`, in the level's pixels
  for (const double tolerance : {1.0, 0.5, 0.2, 0.1}) {
    Eigen::Matrix4d normal = Eigen::Vector4d(1, 1, 4, 4).asDiagonal();
    Eigen::Vector4d gradient = Eigen::Vector4d::Zero();
    for (const Block& block : blocks) {
      const auto [dd, da, aa] = block.moments.gradients;
      const double variance = block.unexplained() + floor + 0.01 * std::max(dd + aa, 0.0f);
      Eigen::Matrix2d sharpness{{dd, da}, {da, aa}};
      const double lowest = (dd + aa) / 2 - std::hypot((dd - aa) / 2, da);
      sharpness.diagonal().array() += std::max(-lowest, 0.0) + 0.03 * variance;
      const Point arm = (block.centre - middle) / radius;
      const Eigen::Matrix<double, 2, 4> jacobian{{1, 0, arm.real(), -arm.imag()},
                                                 {0, 1, arm.imag(), arm.real()}};
      const Eigen::Vector2d mismatch(block.moments.mismatch[0], block.moments.mismatch[1]);
      const Eigen::Vector2d left = mismatch - sharpness * jacobian * step;
      const double own_shift = left.norm() / sharpness.trace();
      const double weight = kBlock / variance / (1 + std::pow(own_shift / tolerance, 2));
      normal += weight * jacobian.transpose() * sharpness * jacobian;
      gradient += weight * jacobian.transpose() * mismatch;
    }
    step = normal.ldlt().solve(gradient);
  }
  step *= level.pitch() / std::max(step.cwiseAbs().maxCoeff() / 1.5, 1.0);
  const Point turn = Point(step[2], step[3]) / radius;
  return {back.factor + turn, back.shift + Point(step[0], step[1]) - turn * middle};
}

/// The gain by which the frames' contrast changed. It is exactly 1 unless the change is clear.
double gain_change(const std::vector<Block>& blocks) {
  std::vector<double> ratios;
  for (const auto& [area, centre, m] : blocks) {
    if (m.xp > 0 && m.xp * m.xp > 0.8 * m.xx * m.pp) ratios.push_back(std::sqrt(m.xx / m.pp));
  }
  if (ratios.size() < 4) return 1;
  const double middle = quantile(ratios, 0.5);
  return std::abs(middle - 1) > 0.02 + quantile(ratios, 0.75) - quantile(ratios, 0.25) ? middle : 1;
}

template <class Value>
double quantile_of(const std::vector<Block>& blocks, double share, const Value& value) {
  std::vector<double> values(blocks.size());
  std::ranges::transform(blocks, values.begin(), value);
  return quantile(values, share);
}

/// A finer correction of the gain, from the blocks' means: the median slope between a dim and a bright block.
double gain_trim(std::vector<Block> blocks) {
  std::ranges::sort(blocks, {}, [](const Block& block) { return block.moments.p; });
  std::vector<double> slopes;
  for (std::size_t i = 0, half = blocks.size() / 2; i < half; ++i) {
    const BlockMoments &dim = blocks[i].moments, &bright = blocks[i + half].moments;
    if (bright.p - dim.p > 1) slopes.push_back((bright.x - dim.x) / (bright.p - dim.p));
  }
  if (slopes.size() < 8) return 1;
  const double middle = quantile(slopes, 0.5), spread = quantile(slopes, 0.75) - quantile(slopes, 0.25);
  const bool clear =
      std::abs(middle - 1) > 4 * spread / std::sqrt(slopes.size()) && std::abs(middle - 1) < 0.2;
  return clear ? middle : 1;
}

/// A few blocks that clearly fit better are enough, and so are many that fit a little better.
bool shows_motion(const Comparison& comparison, const std::vector<Block>& blocks, const Motion& back,
                  double noise, double floor) {
  int clear = 0;
  double total = 0;
  for (const Block& block : blocks) {
    if (block.unexplained() > std::max(0.25 * block.moments.xx, 2 * noise)) continue;
    const double advantage = comparison.advantage(block, back, floor);
    clear += advantage > 3.5;
    total += std::clamp(advantage, -2.0, 2.0);
    if (clear >= std::min<int>(4, blocks.size())) return true;
  }
  return total > 4 * std::sqrt(blocks.size());
}

std::optional<float> matched_share(const std::vector<Block>& blocks, float step) {
  float marked = 0, matched = 0;
  for (const Block& block : blocks) {
    if (block.moments.xx < 3 * std::max(step * step, 1.0f)) continue;
    marked += 1;
    matched += block.moments.xp > 0.5 * std::sqrt(block.moments.xx * block.moments.pp);
  }
  return marked >= 4 ? std::optional(matched / marked) : std::nullopt;
}

/// The blocks that hold much detail say how well the scene predicts it.
float blur_of(const std::vector<Block>& blocks, double noise) {
  std::vector<double> shares;
  for (const Block& block : blocks) {
    const double steepness = block.moments.gradients[0] + block.moments.gradients[2];
    if (steepness > 4 * noise) shares.push_back(std::max(block.unexplained() - noise, 0.0) / steepness);
  }
  return shares.size() >= 3 ? quantile(shares, 0.5) : 0;
}

}  // namespace

Alignment align(const Pyramid& before, const Plane<float>& scene, const Pyramid& now, Camera camera) {
  const Survey &old = before.survey(), &survey = now.survey();
  const double floor = survey.variance_floor();
  double gain = old.unit / survey.unit;
  const int top = std::min({coarse_depth(scene.rows(), scene.cols()), now.depths() - 1, before.depths() - 1});
  const std::vector<Point> places = landmarks(now);

  const bool may_move = camera != Camera::fixed;
  Motion back{.shift = may_move ? -coarse_shift(before[top], now[top]) : 0};
  // On the coarsest level, stars that have grown wider or narrower keep their contrast.
  gain *= gain_change(Comparison(before[top], before[top].pixels, now[top], gain).blocks(places, back));
  for (int depth = top - 1; depth >= 0 && may_move; --depth) {
    const auto blocks =
        Comparison(before[depth], before[depth].pixels, now[depth], gain).blocks(places, back);
    back = refine(blocks, back, now[depth], floor);
  }
  const Comparison fine(before[0], scene, now[0], gain);
  for (int i = top == 0 ? 0 : 2; i < 3 && may_move; ++i)
    back = refine(fine.blocks(places, back), back, now[0], floor);

  std::vector<Block> blocks = fine.blocks(places, back);
  if (blocks.empty() || !may_move ||
      !shows_motion(fine, blocks, back, quantile_of(blocks, 0.25, std::mem_fn(&Block::unexplained)), floor)) {
    back = {};
    blocks = fine.blocks(places, back);
  }
  Alignment alignment{.motion = back.inverse(),
                      .gain = static_cast<float>(gain),
                      .level = static_cast<float>((old.offset - survey.offset) / survey.unit)};
  if (blocks.empty()) return alignment;
  const double trim = gain_trim(blocks);
  alignment.gain *= trim;
  alignment.level =
      quantile_of(blocks, 0.5, [&](const Block& block) { return block.moments.x - trim * block.moments.p; });
  alignment.unevenness = quantile_of(blocks, 0.75, [&](const Block& block) {
    return std::pow(block.moments.x - trim * block.moments.p - alignment.level, 2);
  });
  // The blocks are the roughest there are, and noise is never much above one unit.
  alignment.noise = std::min(quantile_of(blocks, 0.25, std::mem_fn(&Block::unexplained)), 1.5) + floor;
  // Unrelated blocks leave more than the frame's own variance. So does pure noise, but that is about 1 unit
  // or step.
  const double lost = quantile_of(blocks, 0.5, [&](const Block& block) {
    return block.unexplained() / (block.moments.xx + 3 * std::max(survey.step * survey.step, 1.0f));
  });
  alignment.cut = lost > 1;
  alignment.matched = matched_share(blocks, survey.step);
  alignment.blur = blur_of(blocks, alignment.noise);
  return alignment;
}

}  // namespace dimtarget
