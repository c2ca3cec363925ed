#include <doctest/doctest.h>

#include <stdexcept>

#include "dimtarget/groups/recognize.hpp"

using namespace dimtarget;
using namespace dimtarget::groups;
using doctest::Approx;

namespace {

Evidence three_objects() {
  Array<double> posterior({3, 2});
  std::ranges::copy(std::vector{0.9, 0.1, 0.45, 0.55, 0.7, 0.3}, posterior.begin());
  return from_posteriors(posterior, {0.5, 0.5});
}

}  // namespace

TEST_CASE("a group overrules its doubtful member only on request") {
  CHECK(recognize(three_objects()).labels[1] == 1);
  const Recognition together = recognize(three_objects(), {.concentration = 2});
  CHECK(together.labels[1] == 0);
  CHECK(together.posterior(1, 0) == Approx(0.635625));
  CHECK(together.counts(0, 0) == 3);
  CHECK(possible_counts(three_objects(), {.concentration = 2}).counts(0, 0) == 3);
}

TEST_CASE("groups are kept apart, and an empty one gets the prior") {
  Grouping grouping{Array<Index>(Shape{3}, 2), 3};
  grouping.group[1] = 0;
  const Composition found = composition(three_objects(), {.method = Method::pcc}, {}, grouping);
  CHECK(found.shares(0, 0) == Approx(0.45));
  CHECK(found.shares(1, 0) == Approx(0.5));
  CHECK(found.shares(2, 0) == Approx(0.8));
}

TEST_CASE("group recognition refuses indices out of range") {
  CHECK_THROWS_AS(recognize(three_objects(), {}, {Array<Index>(Shape{3}, 1), 1}), std::invalid_argument);
  CHECK_THROWS_AS(recognize(three_objects(), {.type_class = {0, 2}}), std::invalid_argument);
  CHECK_THROWS_AS(recognize(Evidence{}), std::invalid_argument);
}
