#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <thread>

#include "dimtarget/detector.hpp"
#include "dimtarget/simd.hpp"
#include "spot_frames.hpp"
#include "track/assignment.hpp"

namespace dt = dimtarget;

namespace {

double least_cost(const std::vector<std::vector<dt::Offer>>& bidders, std::size_t first, unsigned taken) {
  if (first == bidders.size()) return 0;
  double least = least_cost(bidders, first + 1, taken);
  for (const auto [to, cost] : bidders[first]) {
    if (!(taken >> to & 1)) least = std::min(least, cost + least_cost(bidders, first + 1, taken | 1u << to));
  }
  return least;
}

}  // namespace

TEST_CASE("a strided view is searched in place") {
  const dt::Image frame = frame_with_spot(60, 90, 20.3, 70.6, 0);
  const dt::ImageView upside_down(frame.row(59), 60, 90, -90 * dt::Index{sizeof(float)});
  const dt::Result result = dt::detect(upside_down, {.pfa = 1e-7});
  REQUIRE(result.detections.size() == 1);
  CHECK(std::abs(result.detections[0].row - (59 - 20.3)) < 0.15);
  CHECK(std::abs(result.detections[0].col - 70.6) < 0.15);
  CHECK(result.summary.valid_pixels == 60 * 90);
}

TEST_CASE("bad options and frames throw") {
  const dt::Image frame({8, 8}, 0), small({4, 8}, 0);
  CHECK_THROWS_WITH(dt::detect({frame}, {.pfa = 2}), doctest::Contains("pfa must be"));
  CHECK_THROWS_WITH(dt::detect({frame, small}), doctest::Contains("the mask is 4 x 8"));
  CHECK_THROWS_AS(dt::detect(dt::ImageView{}), std::invalid_argument);
}

TEST_CASE("speckle, photons, banding and a mosaic each leave their one target") {
  for (int kind = 0; kind < 4; ++kind) {
    CAPTURE(kind);
    std::mt19937 random(kind);
    std::normal_distribution<float> normal;
    std::vector<float> offsets(150);
    for (float& offset : offsets) offset = 3 * normal(random);
    dt::Image frame({131, 150});
    for (dt::Index r = 0; r < frame.rows(); ++r) {
      for (dt::Index c = 0; c < frame.cols(); ++c) {
        const float spot = 25 * std::exp(-(std::pow(r - 60, 2) + std::pow(c - 70, 2)) / 3),
                    noise = normal(random);
        const float level = 10.0f + 3 * c;
        frame(r, c) =
            spot + std::array{noise * noise + std::pow(normal(random), 2.0f) + 2 * spot,
                              level + std::sqrt(level) * (noise + spot), noise + offsets[r] + offsets[c],
                              noise + 20.0f * (r % 2) * (1 + c % 2)}[kind];
      }
    }
    const dt::Result result = dt::detect({frame}, {.false_per_frame = 0.001, .threads = 2});
    REQUIRE(result.detections.size() == 1);
    CHECK(std::hypot(result.detections[0].row - 60, result.detections[0].col - 70) < 0.5);
    CHECK(result.summary.expected_false == doctest::Approx(0.001));
  }
}

TEST_CASE("streams on several threads follow their targets") {
  std::vector<std::vector<dt::Track>> tracks(3);
  std::vector<std::thread> users;
  for (auto& result : tracks) {
    users.emplace_back([&result] {
      dt::Detector detector({.pfa = 1e-8, .threads = 2});
      for (unsigned i = 0; i < 10; ++i) detector.push({frame_with_spot(150, 80, 20 + 2 * i, 40, i)}, 0.5 * i);
      result = detector.tracks();
    });
  }
  for (auto& user : users) user.join();
  for (const auto& result : tracks) {
    REQUIRE(result.size() == 1);
    CHECK(result[0].count == 10);
    CHECK(result[0].row_velocity == doctest::Approx(4).epsilon(0.05));
  }
}

// Under the sanitizers, this is what finds a read past the end of a row.
TEST_CASE("random shapes, holes and options give finite rows inside the frame") {
  std::mt19937 random(1);
  const auto below = [&](dt::Index limit) { return static_cast<dt::Index>(random() % limit); };
  for (int trial = 0; trial < 240; ++trial) {
    dt::simd::select(dt::simd::available()[trial % dt::simd::available().size()]);
    const dt::Index rows = 1 + below(trial % 3 ? 90 : 9), cols = 1 + below(trial % 5 ? 90 : 9),
                    layers = trial % 4 ? 1 : 1 + below(20);
    dt::Options options{.pfa = std::pow(10, -1 - below(5)),
                        .polarity = static_cast<dt::Polarity>(below(3)),
                        .threads = 1 + below(3)};
    if (below(3) == 0) options.sizes = {0.5 + below(40)};
    if (options.sizes.empty() && below(4) == 0)
      options.pattern = frame_with_spot(1 + below(20), 1 + below(20), 3, 3, trial);
    const dt::Image world = frame_with_spot(layers * rows + 40, cols + 40, 22, 22, trial);
    dt::Detector detector(options);
    for (int step = 0; step < 5; ++step) {
      dt::Image pixels =
          dt::to_image(dt::ImageView(world).crop(below(5) * step, below(5) * step, layers * rows, cols));
      for (float& pixel : pixels) pixel = trial % 7 == 0 && below(9) == 0 ? NAN : pixel + 0.01f * below(30);
      dt::Frame frame(dt::ImageView(pixels).crop(0, 0, rows, cols));
      if (trial % 11 == 0) frame.variance = dt::ImageView(world).crop(0, 0, rows, cols);
      (trial % 8 ? frame.bands : frame.planes) = {layers, rows * cols * dt::Index{sizeof(float)}};
      for (const dt::Detection& row : detector.push(frame).detections) {
        CAPTURE(trial);
        REQUIRE(
            std::isfinite(row.score + row.amplitude + row.flux + row.size + row.position_error + row.plane));
        REQUIRE((row.row > -0.5 && row.row < rows - 0.5 && row.col > -0.5 && row.col < cols - 0.5));
      }
    }
  }
  dt::simd::select(dt::simd::available().back());
}

TEST_CASE("the assignment costs the least that trying every one finds") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::vector<dt::Offer>> bidders(1 + random() % 6);
    for (auto& offers : bidders) {
      for (dt::Index item = 0; item < 5; ++item) {
        if (random() % 2) offers.push_back({item, -1.0 - random() % 20});
      }
    }
    const auto chosen = dt::assign(bidders, 5);
    double total = 0;
    unsigned taken = 0;
    for (std::size_t b = 0; b < bidders.size(); ++b) {
      for (const auto [to, cost] : bidders[b]) {
        if (chosen[b] != to) continue;
        REQUIRE(!(taken >> to & 1));
        taken |= 1u << to;
        total += cost;
      }
    }
    REQUIRE(total == least_cost(bidders, 0, 0));
  }
}
