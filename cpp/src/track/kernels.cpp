#include "track/kernels.hpp"

#include "simd/vector.hpp"

namespace dimtarget::simd {
namespace {

template <class Visit>
void for_each_vector_of_block(const Visit& visit) {
  for (Index r = 0; r < kBlock; ++r) {
    for (Index c = 0; c < kBlock; c += kLanes) visit(r, c);
  }
}

BlockMoments compare_block(Source frame, Source prediction) {
  const auto mean = [](Floats total) { return sum(total) / (kBlock * kBlock); };
  Floats x_total = {}, p_total = {};
  for_each_vector_of_block([&](Index r, Index c) {
    x_total += load(frame[r] + c);
    p_total += load(prediction[r] + c);
  });
  const float x_mean = mean(x_total), p_mean = mean(p_total);
  Floats xx = {}, pp = {}, xp = {}, dd = {}, da = {}, aa = {}, down = {}, across = {};
  for_each_vector_of_block([&](Index r, Index c) {
    const auto slope = [&](Source image, Index i, Index j) {
      return (load(image[r + i] + c + j) - load(image[r - i] + c - j)) * 0.5f;
    };
    const Floats x = load(frame[r] + c) - x_mean, p = load(prediction[r] + c) - p_mean;
    const Floats x_down = slope(frame, 1, 0), x_across = slope(frame, 0, 1);
    const Floats p_down = slope(prediction, 1, 0), p_across = slope(prediction, 0, 1);
    xx += x * x;
    pp += p * p;
    xp += x * p;
    dd += x_down * p_down;
    da += x_down * p_across + x_across * p_down;
    aa += x_across * p_across;
    down += (x - p) * (x_down + p_down);
    across += (x - p) * (x_across + p_across);
  });
  return {x_mean,
          p_mean,
          mean(xx),
          mean(pp),
          mean(xp),
          {mean(dd), mean(da) / 2, mean(aa)},
          {mean(down) / 2, mean(across) / 2}};
}

// The mean of n frames has 1 / n of the noise variance, and a misplaced prediction errs by its gradient.
void update_scene(const SceneRows& planes, SceneRule rule, Index rows, Index cols) {
  const Floats lanes = lane_numbers();
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kLanes) {
      const Source around = planes.prediction.at(r, c);
      const Floats centre = load(around[0]);
      const Floats up = load(around[-1]) - centre, down = load(around[1]) - centre;
      const Floats left = load(around[0] - 1) - centre, right = load(around[0] + 1) - centre;
      const Floats steepness = up * up + down * down + left * left + right * right;
      const float y = r - (rows - 1) / 2.0f;
      const Floats x = lanes + (c - (cols - 1) / 2.0f);
      const Floats prediction = centre + 0.5f * ((rule.zoom * y - rule.turn * x) * (down - up) +
                                                 (rule.turn * y + rule.zoom * x) * (right - left));
      const Floats stored = load(planes.age[r] + c);
      const Floats whole = __builtin_convertvector(__builtin_convertvector(stored, Ints), Floats);
      const Floats age = min(whole, broadcast(rule.memory));
      // Mild texture keeps its full weight, so that the noise stays the same everywhere.
      const Floats doubt =
          max(rule.misalignment * (steepness - rule.rough_by_noise * inverse_sqrt(age * age + 1e-9f)) - 0.5f,
              Floats{});
      const Floats frame = load(planes.frame[r] + c);
      const Floats change = frame - (prediction + rule.level);
      store(planes.change[r] + c, change * age * inverse_sqrt(age * (age + 1 + age * doubt) + 1e-9f),
            cols - c);
      // A young scene may be the odd one itself.
      const Ints outlier = (change * change > rule.outlying + steepness) & (whole > 2);
      const Ints refused = rule.learns ? outlier & (stored - whole < kMostOutliers * kOutlier) : ~Ints{};
      const Floats kept = outlier ? Floats{} : age;
      const Floats marked = rule.learns ? stored + kOutlier : max(stored, whole + kOutlier / 2);
      store(planes.next_prediction[r] + c, frame - (refused ? change : change * kept / (kept + 1)), cols - c);
      store(planes.next_age[r] + c, refused ? marked : kept + 1, cols - c);
    }
  }
}

void remove_column_means(Sink values, Index rows, Index cols, float limit) {
  Floats means[kWidestBand / kLanes] = {};
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kLanes)
      means[c / kLanes] += min(max(load(values[r] + c), broadcast(-limit)), broadcast(limit));
  }
  for (Floats& mean : means) mean /= static_cast<float>(rows);
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < cols; c += kLanes) {
      const Floats value = load(values[r] + c);
      store(values[r] + c, value == 0 ? value : value - means[c / kLanes], cols - c);
    }
  }
}

Index find_spikes(Source pixels, Index cols, float least, Index* spikes) {
  Index count = 0;
  for (Index c = 0; c < cols; c += kLanes) {
    Floats high = load(pixels[0] + c - 1), low = high;
#pragma GCC unroll 9
    for (int i = 0; i < 9; ++i) {
      if (i == 4) continue;
      const Floats neighbour = load(pixels[i / 3 - 1] + c + i % 3 - 1);
      high = max(high, neighbour);
      low = min(low, neighbour);
    }
    const Floats value = load(pixels[0] + c);
    for (unsigned bits = greater_bits(max(value - high, low - value), max(high - low, broadcast(least)));
         bits; bits &= bits - 1) {
      if (const Index col = c + __builtin_ctz(bits); col < cols) spikes[count++] = col;
    }
  }
  return count;
}

}  // namespace

template <>
const TrackKernels& compiled<TrackKernels, kIsa>() {
  static constexpr TrackKernels table{.compare_block = compare_block,
                                      .update_scene = update_scene,
                                      .remove_column_means = remove_column_means,
                                      .find_spikes = find_spikes};
  return table;
}

}  // namespace dimtarget::simd
