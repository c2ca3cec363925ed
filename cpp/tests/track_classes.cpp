#include <doctest/doctest.h>

#include "sized_flock.hpp"

using namespace dimtarget::groups;

TEST_CASE("a stream's rows end in words") {
  const std::vector clips(4, sized_flock({2, 4, 2, 4}));
  const auto classifier = TrackClassifier::from_bytes(TrackClassifier::train(clips).to_bytes());
  const auto rows = sized_flock({2, 2, 2, 4, 2, 2}).rows;
  CHECK(classify_tracks(rows, classifier).descriptions ==
        std::vector<std::string>{"five birds and one drone"});
  CHECK(classify_tracks(rows, classifier, {.links = LinkOptions{.distance = 10}}).descriptions.size() == 6);
  CHECK(classify_tracks({}, classifier).tracks.empty());
}
