// Each kernel, on each instruction set, against a plain loop.

#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "detect/kernels.hpp"
#include "dimtarget/simd.hpp"
#include "image/patch.hpp"
#include "track/kernels.hpp"

using namespace dimtarget;

namespace {

constexpr Rect kArea{0, 0, 20, 75};  // not a whole number of vectors

Patch random_patch(unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Patch patch;
  patch.cover(kArea.grown(4));
  patch.area().for_each([&](Index r, Index c) { patch(r, c) = normal(random); });
  return patch;
}

template <class Term>
double sum_over(const Rect& area, const Term& term) {
  double total = 0;
  area.for_each([&](Index r, Index c) { total += term(r, c); });
  return total;
}

template <class Wanted>
void check_values(const Patch& values, const Rect& area, const Wanted& wanted) {
  area.for_each(
      [&](Index r, Index c) { REQUIRE(values(r, c) == doctest::Approx(wanted(r, c)).epsilon(1e-4)); });
}

template <class Test>
void on_each_set(const Test& test) {
  for (const std::string& name : simd::available()) {
    CAPTURE(name);
    simd::select(name);
    test();
  }
}

}  // namespace

TEST_CASE("halving, contrast and cells") {
  on_each_set([] {
    const Patch x = random_patch(0);
    Patch out = random_patch(1), low = out, energy = out;
    image_kernels().halve(x.at(0, 0), out.at(0, 0), 10, 37);
    check_values(out, {0, 0, 10, 37},
                 [&](Index r, Index c) { return sum_over({2 * r, 2 * c, 2, 2}, x) / 4; });

    detect_kernels().contrast(x.at(0, 0), -1, out.at(0, 0), kArea.rows, kArea.cols);
    check_values(out, kArea, [&](Index r, Index c) {
      const auto binomial = [&](Index i, Index j) {
        return x(i, j) * (2 - std::abs(i - r)) * (2 - std::abs(j - c));
      };
      return sum_over(Rect::around(r, c, 3), x) / 49 - sum_over(Rect::around(r, c, 1), binomial) / 16;
    });

    detect_kernels().summarise_cells(x.at(0, 0), {out.at(0, 0), low.at(0, 0), energy.at(0, 0)}, 5, 18);
    const auto weighted = [&](Index r, Index c) { return x(r, c) * x(r, c) * (x(r, c) > 0 ? 1 : 0.2); };
    check_values(energy, {0, 0, 5, 18},
                 [&](Index r, Index c) { return sum_over({4 * r, 4 * c, 4, 4}, weighted); });
    check_values(out, {0, 0, 5, 18},
                 [&](Index r, Index c) { return image_kernels().highest(x.at(4 * r, 4 * c), 4, 4, 1); });
    check_values(low, {0, 0, 5, 18},
                 [&](Index r, Index c) { return -image_kernels().highest(x.at(4 * r, 4 * c), 4, 4, -1); });
  });
}

TEST_CASE("normalising, peaks and spikes") {
  on_each_set([] {
    Patch errors = random_patch(0), response = random_patch(1), heights = response;
    detect_kernels().normalise(response.at(5, 0).data, errors.at(5, 0), kArea.cols, {0.9f, 0.1f, 0.01f},
                               heights.at(5, 0).data);
    check_values(heights, {5, 0, 1, kArea.cols}, [&](Index r, Index c) {
      const double energy =
          sum_over(Rect::around(r, c, 4), [&](Index i, Index j) { return std::pow(errors(i, j), 2); });
      return response(r, c) / std::sqrt(std::max(0.1 + 0.01 * (energy - std::pow(response(r, c), 2)), 0.9));
    });

    std::vector<Index> found(kArea.cols), wanted;
    found.resize(detect_kernels().find_peaks(response.at(5, 0), heights.at(5, 0).data, kArea.cols, 0.5f,
                                             found.data()));
    for (Index c = 0; c < kArea.cols; ++c) {
      const auto higher = [&](Index i, Index j) { return response(i, j) > response(5, c); };
      if (heights(5, c) > 0.5 && sum_over(Rect::around(5, c, 1), higher) == 0) wanted.push_back(c);
    }
    CHECK(!wanted.empty());
    CHECK(found == wanted);

    errors(5, 0) = 30, errors(5, 74) = -30, errors(5, 75) = errors(4, 75), errors(5, 77) = 30;
    found.resize(kArea.cols);
    found.resize(track_kernels().find_spikes(errors.at(5, 0), kArea.cols, 5, found.data()));
    CHECK(found == std::vector<Index>{0, 74});
  });
}

TEST_CASE("the scene's update, block moments and stripes") {
  on_each_set([] {
    const Patch x = random_patch(0), p = random_patch(1);
    Patch age = x, change = x, mean = x, next_age = x;
    kArea.for_each([&](Index r, Index c) { age(r, c) = (r + c) % 7; });
    track_kernels().update_scene(
        {x.at(0, 0), p.at(0, 0), age.at(0, 0), change.at(0, 0), mean.at(0, 0), next_age.at(0, 0)},
        {0.5f, 5, 0.1f}, kArea.rows, kArea.cols);
    const auto frames = [&](Index r, Index c) { return std::min<double>(age(r, c), 5); };
    check_values(mean, kArea, [&](Index r, Index c) {
      return (x(r, c) + frames(r, c) * (p(r, c) + 0.5)) / (frames(r, c) + 1);
    });
    check_values(change, kArea, [&](Index r, Index c) {
      const auto step = [&](Index i, Index j) {
        return i == r || j == c ? std::pow(p(i, j) - p(r, c), 2) : 0;
      };
      return (x(r, c) - p(r, c) - 0.5) /
             std::sqrt(1 + 1 / frames(r, c) +
                       std::max(0.1 * sum_over(Rect::around(r, c, 1), step) - 0.5, 0.0));
    });

    const BlockMoments moments = track_kernels().compare_block(x.at(1, 3), p.at(1, 3));
    const auto average = [](const auto& term) {
      return sum_over({1, 3, kBlock, kBlock}, term) / (kBlock * kBlock);
    };
    CHECK(moments.xp == doctest::Approx(average([&](Index r, Index c) { return x(r, c) * p(r, c); }) -
                                        average(x) * average(p)));
    CHECK(moments.gradients[2] == doctest::Approx(average([&](Index r, Index c) {
            return (x(r, c + 1) - x(r, c - 1)) * (p(r, c + 1) - p(r, c - 1)) / 4;
          })));

    change = x;
    track_kernels().remove_column_means(change.at(0, 0), kArea.rows, kArea.cols, 100);
    check_values(change, kArea,
                 [&](Index r, Index c) { return x(r, c) - sum_over({0, c, kArea.rows, 1}, x) / kArea.rows; });
  });
}
