// Each kernel, on each instruction set, against a plain loop.

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "dimtarget/simd.hpp"
#include "image/patch.hpp"
#include "match/kernels.hpp"
#include "noise/cells.hpp"
#include "score/kernels.hpp"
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

TEST_CASE("halving, contrast and second differences") {
  on_each_set([] {
    const Patch x = random_patch(0);
    Patch out = random_patch(1);
    image_kernels().halve(x.at(0, 0), out.at(0, 0), 10, 37);
    check_values(out, {0, 0, 10, 37},
                 [&](Index r, Index c) { return sum_over({2 * r, 2 * c, 2, 2}, x) / 4; });

    noise_kernels().contrast(x.at(0, 0), out.at(0, 0), kArea.rows, kArea.cols);
    check_values(out, kArea, [&](Index r, Index c) {
      const auto binomial = [&](Index i, Index j) {
        return x(i, j) * (2 - std::abs(i - r)) * (2 - std::abs(j - c));
      };
      return sum_over(Rect::around(r, c, 1), binomial) / 16 - sum_over(Rect::around(r, c, 3), x) / 49;
    });

    noise_kernels().second_difference(x.at(0, 0), true, true, out.at(0, 0), kArea.rows, kArea.cols);
    check_values(out, kArea, [&](Index r, Index c) {
      return sum_over(Rect::around(r, c, 1),
                      [&](Index i, Index j) { return x(i, j) * (i == r ? -2 : 1) * (j == c ? -2 : 1) / 6; });
    });
  });
}

TEST_CASE("cells, their rings and their sums") {
  on_each_set([] {
    Patch x = random_patch(0);
    Pyramid image;
    const Level& level = image.read({Image({kArea.rows, kArea.cols}, 0)}, 1);
    Cells cells;
    cells.reshape(level, 6);
    Patch values = x;
    cells.summarise(level, kArea, values);
    const auto over_cells = [&](const Rect& part, const auto& term) {
      return sum_over(pixels_of(part) & kArea, term);
    };
    const auto above = [&](Index r, Index c) { return std::pow(std::max(x(r, c), 0.0f), 2); };
    const auto below = [&](Index r, Index c) { return std::pow(std::min(x(r, c), 0.0f), 2); };
    const auto in_ring = [&](Index row, Index col, int outer, const auto& term) {
      return over_cells(Rect::around(row, col, outer), term) - over_cells(Rect::around(row, col, 1), term);
    };
    const Index cols = cells.area().cols;
    std::vector<Index> wanted, found(cols);
    for (Index c = 0; c < cols; ++c) {
      const RingSums ring = cells.ring(2, c, 6, 1);
      CHECK(ring.energy[0] == doctest::Approx(in_ring(2, c, 6, above)));
      CHECK(ring.energy[1] == doctest::Approx(in_ring(2, c, 6, below)));
      CHECK(ring.valid == in_ring(2, c, 6, [](Index, Index) { return 1; }));
      const Rect own = pixels_of({2, c, 1, 1}) & kArea;
      const float peak = image_kernels().highest(x.at(own.row, own.col), own.rows, own.cols, -1);
      CHECK(cells.ring(2, c, 0).peak[1] == peak);
      if (peak >= 1.5f && peak * peak >= 0.025 * (in_ring(2, c, 2, below) + 0.2 * in_ring(2, c, 2, above)))
        wanted.push_back(c);
    }
    const std::vector<float> least(cols + kMaxLanes, 1.5f), sieve(least.size(), 0.025f),
        limit(least.size(), 9);
    found.resize(
        noise_kernels().find_outstanding(cells.at(2, 0), cols, 1, least.data(), sieve.data(), found.data()));
    CHECK(!wanted.empty());
    CHECK(found == wanted);

    Image sums({10, cols});
    const ColumnSums to{
        sums.row(0), {sums.row(1), sums.row(2)}, {sums.row(3), sums.row(4)}, sums.row(5), sums.row(6),
        sums.row(7), {sums.row(8), sums.row(9)}};
    noise_kernels().sum_all_cells(cells.at(0, 0), 1, cols, 0, 0, to);
    CHECK(to.inverse_root[3] ==
          doctest::Approx(4 / std::sqrt(over_cells({0, 3, 1, 1}, above) + over_cells({0, 3, 1, 1}, below))));
    CHECK(to.top[0][3] == image_kernels().highest(x.at(0, 12), 4, 4, 1));
    values = x;
    values(0, 16) = -10;  // spoils the cells beside it
    cells.summarise(level, kArea, values);
    noise_kernels().sum_quiet_cells(cells.at(0, 0), 5, cols, 0, limit.data(), to);
    CHECK(to.cells[2] == 5);
    CHECK(to.energy[0][3] == doctest::Approx(over_cells({2, 3, 3, 1}, above)));
    CHECK(to.magnitude[3] ==
          doctest::Approx(over_cells({2, 3, 3, 1}, [&](Index r, Index c) { return std::abs(x(r, c)); })));
  });
}

TEST_CASE("banks, misfits, circles and spreads") {
  on_each_set([] {
    const Patch x = random_patch(0), y = random_patch(1);
    constexpr Rect kWindow{0, 0, 17, 17};
    Image bank({kWindow.area(), kBankWidth}), responses({kBankWidth});
    for (Index i = 0; i < bank.size(); ++i) bank[i] = std::sin(i);
    match_kernels().apply_bank(x.at(0, 0), kWindow.rows, bank.data(), responses.data());
    for (Index k = 0; k < kBankWidth; ++k) {
      const double wanted =
          sum_over(kWindow, [&](Index r, Index c) { return x(r, c) * bank(r * kWindow.cols + c, k); });
      CHECK(responses[k] == doctest::Approx(wanted).epsilon(1e-4));
    }
    CHECK(match_kernels().misfit(x.at(0, 0), y.at(0, 0), kWindow.rows, 2) ==
          doctest::Approx(
              sum_over(kWindow, [&](Index r, Index c) { return std::pow(x(r, c) - 2 * y(r, c), 2); })));

    const Spread spread = score_kernels().spread(x.at(0, 0), kWindow.rows, kWindow.cols, 7);
    CHECK(spread.sum == doctest::Approx(sum_over(kWindow, x) - 7 * kWindow.area()));
    CHECK(spread.highest ==
          doctest::Approx(image_kernels().highest(x.at(0, 0), kWindow.rows, kWindow.cols, 1) - 7));
    CHECK(spread.lowest ==
          doctest::Approx(-image_kernels().highest(x.at(0, 0), kWindow.rows, kWindow.cols, -1) - 7));

    Patch slope = x;
    slope.area().for_each([&](Index r, Index c) { slope(r, c) = 3 * r + c; });
    std::array<float, kRays> ring{};
    score_kernels().sample_circle(slope.at(0, 0), {4.5f, 30.2f, 6, 19, 74}, 2, 1, ring.data());
    for (int i = 0; i < kRays; ++i) {
      const double angle = 2 * std::numbers::pi * i / kRays;
      CHECK(ring[i] == doctest::Approx(1 + 2 * (3 * std::max(4.5 + 6 * std::sin(angle), 0.0) + 30.2 +
                                                6 * std::cos(angle))));
    }
  });
}

TEST_CASE("normalising, peaks and spikes") {
  on_each_set([] {
    Patch errors = random_patch(0), response = random_patch(1), heights = response;
    match_kernels().normalise(response.at(5, 0).data, errors.at(5, 0), kArea.cols, 0.1f,
                              heights.at(5, 0).data);
    check_values(heights, {5, 0, 1, kArea.cols}, [&](Index r, Index c) {
      const double energy =
          sum_over(Rect::around(r, c, 4), [&](Index i, Index j) { return std::pow(errors(i, j), 2); });
      return response(r, c) / std::sqrt(0.1 + (energy - std::pow(response(r, c), 2)) / 80);
    });

    Patch blended = heights;
    const std::vector<float> gain(kArea.cols + kMaxLanes, 1.25f), share(gain.size(), 0.5f);
    match_kernels().blend_heights(heights.at(5, 0).data, response.at(5, 0).data, gain.data(), share.data(),
                                  kArea.cols, -1, blended.at(5, 0).data);
    check_values(blended, {5, 0, 1, kArea.cols}, [&](Index r, Index c) {
      const float limit = kGuard * std::abs(heights(r, c));
      return -(heights(r, c) + std::clamp(1.25f * response(r, c), -limit, limit)) / 2;
    });

    std::vector<Index> found(kArea.cols), wanted;
    found.resize(match_kernels().find_peaks(response.at(5, 0), heights.at(5, 0).data, kArea.cols, 1, 0.5f,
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
    const auto update = [&](const Patch& frame, bool learns) {
      track_kernels().update_scene(
          {frame.at(0, 0), p.at(0, 0), age.at(0, 0), change.at(0, 0), mean.at(0, 0), next_age.at(0, 0)},
          {.level = 0.5f,
           .memory = 5,
           .misalignment = 0.1f,
           .outlying = 400,
           .learns = learns,
           .rough_by_noise = 0},
          kArea.rows, kArea.cols);
    };
    update(x, true);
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

    update(x, false);
    check_values(mean, kArea, [&](Index r, Index c) { return p(r, c) + 0.5; });

    // An outlier is refused at first, and replaces the scene if it stays.
    Patch odd = x;
    odd(2, 2) = odd(2, 3) = 100;
    age(2, 2) = 4, age(2, 3) = 4 + kMostOutliers * kOutlier;
    update(odd, true);
    check_values(mean, {2, 2, 1, 2}, [&](Index r, Index c) { return c == 2 ? p(r, c) + 0.5 : 100; });
    check_values(next_age, {2, 2, 1, 2}, [](Index /*r*/, Index c) { return c == 2 ? 4 + kOutlier : 1; });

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
