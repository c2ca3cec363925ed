#include <doctest/doctest.h>

#include "dimtarget/adaptive.hpp"
#include "dimtarget/detector.hpp"
#include "spot_frames.hpp"

namespace dt = dimtarget;

TEST_CASE("a restored detector gives the rows of the one that was saved") {
  for (const bool with_objects : {false, true}) {
    dt::Options options{.alarms_per_hour = 10};
    if (with_objects) options.predictor = std::make_shared<dt::predictors::TileLeastSquares>();
    dt::Detector detector(options), twin(options);
    twin.note = "north mast";
    std::size_t alarms = 0;
    for (int i = 0; i < 12; ++i) {
      twin = dt::Detector::from_bytes(twin.to_bytes(), options);
      const dt::Image frame = frame_with_spot(48, 64, 20, 8 + 3 * i, i);
      const auto rows = detector.push({frame}, i / 25.0).detections,
                 same = twin.push({frame}, i / 25.0).detections;
      REQUIRE(!rows.empty());
      REQUIRE(rows.size() == same.size());
      CHECK(rows[0].col == same[0].col);
      CHECK(rows[0].track_score == same[0].track_score);
      alarms += twin.alarms().size();
    }
    CHECK(alarms == 1);
    CHECK(twin.note == "north mast");
    CHECK(twin.tracks()[0].col_velocity == doctest::Approx(75).epsilon(0.03));
    if (with_objects) CHECK_THROWS_AS(dt::Detector::from_bytes(twin.to_bytes()), std::invalid_argument);
  }
}

TEST_CASE("time stamps of any spacing leave the tracks finite, and fit to save") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 12; ++trial) {
    dt::Detector detector({.pfa = 1e-3, .polarity = dt::Polarity::both});
    double time = 0;
    for (int i = 0; i < 16; ++i) {
      time += random() % 3 == 0 ? 0 : std::pow(10.0, static_cast<int>(random() % 17) - 8);
      const dt::Image frame = frame_with_spot(32, 48, 16, 4 + 2 * i, random() % 8);
      detector.push({frame}, time);
      for (const dt::Track& track : detector.tracks())
        REQUIRE(std::isfinite(track.row + track.col + track.row_velocity + track.col_velocity +
                              track.track_score));
    }
    CHECK(dt::Detector::from_bytes(detector.to_bytes()).tracks().size() == detector.tracks().size());
  }
}
