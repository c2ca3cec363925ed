#include "groups/live_classifier.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace dimtarget;
using namespace dimtarget::groups;

namespace {

/// Lone targets, frame by frame. Birds have the even ids, and flicker a little more.
LabelledClip fliers(int tracks, int frames, unsigned seed) {
  std::mt19937 random(seed);
  const auto noise = [&] { return random() / 0x1p31 - 1; };
  LabelledClip clip;
  for (int frame = 0; frame < frames; ++frame) {
    for (int track = 0; track < tracks; ++track) {
      const bool bird = track % 2 == 0;
      const double row = 100.0 * track, col = frame;
      clip.rows.push_back({.frame = frame,
                           .row = row,
                           .col = col,
                           .amplitude = 50 + (bird ? 5 : 4) * noise(),
                           .size = 2 + 0.1 * noise(),
                           .track = track});
      clip.truth.push_back({frame, row, col, 3, 3, bird ? "bird" : "drone"});
    }
  }
  return clip;
}

const TrackClassifier& classifier() {
  static const auto trained = TrackClassifier::train(std::vector{fliers(40, 256, 1)}, {.threads = 1});
  return trained;
}

void feed(LiveClassifier& live, std::span<const Detection> rows, Index tracks) {
  for (Index first = 0; first < std::ssize(rows); first += tracks) live.add(rows.subspan(first, tracks));
}

std::string state_of(LiveClassifier& live) {
  model::Writer writer;
  model::Archive archive(writer);
  live.archive(archive);
  return writer.seal("live");
}

void restore(LiveClassifier& live, const std::string& state) {
  model::Reader reader(state, "live");
  model::Archive archive(reader);
  live.archive(archive);
  reader.finish();
}

}  // namespace

TEST_CASE("live verdicts are the offline ones where the pieces are the same") {
  for (const int frames : {8, 24, 64, 128, 384}) {
    const auto rows = fliers(4, frames, 2).rows;
    LiveClassifier live(classifier());
    feed(live, rows, 4);
    const ClassifiedTracks offline = classify_tracks(rows, classifier());
    for (int track = 0; track < 4; ++track) {
      CHECK(live.judge(track).name == offline.names[track]);
      CHECK(live.judge(track).probability == doctest::Approx(offline.probability[track]));
    }
  }
}

TEST_CASE("live verdicts are right between the ends of pieces") {
  LiveClassifier live(classifier());
  feed(live, fliers(40, 300, 3).rows, 40);
  int right = 0;
  for (int track = 0; track < 40; ++track) right += live.judge(track).name == (track % 2 ? "drone" : "bird");
  CHECK(right >= 38);
}

TEST_CASE("a young, forgotten or strange track is unknown") {
  auto rows = fliers(3, 8, 2).rows;
  for (Detection& row : rows) row.size *= row.track == 2 ? 10 : 1;
  LiveClassifier live(classifier());
  feed(live, std::span(rows).first(21), 3);
  CHECK((live.judge(0).name == kUnknown && live.judge(0).probability == 0));
  live.add(std::span(rows).last(3));
  live.keep_only(std::vector<std::int64_t>{0, 2});
  CHECK((live.judge(0).name != kUnknown && live.judge(0).probability >= 0.5));
  CHECK((live.judge(1).name == kUnknown && live.judge(1).probability == 0));
  CHECK((live.judge(2).name == kUnknown && live.judge(2).probability >= 0.5));
}

TEST_CASE("a live classifier's state is bounded, and resumes exactly") {
  const auto rows = fliers(2, 1000, 4).rows;
  LiveClassifier live(classifier()), resumed(classifier());
  feed(live, std::span(rows).first(2 * 203), 2);
  const std::string early = state_of(live);
  restore(resumed, early);
  CHECK(resumed.judge(1).probability == live.judge(1).probability);
  for (LiveClassifier* each : {&live, &resumed}) feed(*each, std::span(rows).subspan(2 * 203), 2);
  CHECK(state_of(resumed) == state_of(live));
  CHECK(state_of(live).size() == early.size());

  LiveClassifier other(TrackClassifier::train(std::vector{fliers(4, 10, 1)}));
  CHECK_THROWS_WITH(restore(other, early), doctest::Contains("do not fit the classifier"));
}

TEST_CASE("rows out of turn are refused, and change nothing") {
  const auto rows = fliers(2, 3, 2).rows;
  LiveClassifier live(classifier());
  live.add(std::span(rows).subspan(3, 1));
  const std::string before = state_of(live);
  CHECK_THROWS_WITH(live.add(std::span(rows).first(2)), doctest::Contains("track 1 is out of turn"));
  CHECK_THROWS_AS(live.add(rows), std::invalid_argument);
  live.add(std::vector<Detection>(1));
  CHECK(state_of(live) == before);
}
