#include "track/association.hpp"

#include "image/disc_index.hpp"
#include "track/assignment.hpp"

namespace dimtarget {
namespace {

/// Below 0 if the row is more likely this target than a new one.
double cost_of(const Follower& follower, const Trajectory::Guess& guess, const Detection& row,
               Novelty novelty) {
  const double of_new = novelty.at(std::min<double>(follower.evidence.traits().best_score, row.score));
  const double cost = guess.cost(row) + follower.unlikeness(row) + 0.7 * std::log1p(follower.missed) - of_new;
  return follower.is_established() ? cost
                                   : std::min(cost + 2, 0.2 * cost);  // a young track yields to an older one
}

}  // namespace

Association associate(std::span<const Follower> followers, std::span<const Sighting> sightings,
                      const Motion& motion, const Lapse& lapse, Novelty novelty) {
  std::vector<Association::Match> guesses;
  DiscIndex gates;
  for (Index f = 0; f < std::ssize(followers); ++f) {
    Trajectory ahead = followers[f].trajectory;
    ahead.advance(motion, lapse);
    for (const Trajectory::Guess& guess : ahead.guesses()) {
      const double reach = guess.reach(novelty.at(followers[f].evidence.traits().best_score));
      if (reach == 0) continue;
      guesses.push_back({f, guess});
      gates.add(guess.position.real(), guess.position.imag(), reach);
    }
  }

  std::vector<std::vector<Offer>> offers(sightings.size());
  std::vector<std::vector<Index>> offered(sightings.size());  // the guess behind each offer
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    const Detection& row = sightings[i].row;
    gates.for_each_at(row.row, row.col, [&](Index g) {
      const auto& [f, guess] = guesses[g];
      const double cost = cost_of(followers[f], guess, row, novelty);
      if (!(cost < 0)) return;
      if (offers[i].empty() || offers[i].back().to != f) {  // a follower's guesses come together
        offers[i].push_back({f, cost});
        offered[i].push_back(g);
      } else if (cost < offers[i].back().cost) {
        offers[i].back().cost = cost;
        offered[i].back() = g;
      }
    });
  }

  Association association;
  const auto chosen = assign(offers, std::ssize(followers));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    auto& match = association.matches.emplace_back();
    for (std::size_t k = 0; k < offers[i].size(); ++k) {
      if (offers[i][k].to != chosen[i]) continue;
      match = guesses[offered[i][k]];
      association.cost += offers[i][k].cost;
    }
  }
  return association;
}

}  // namespace dimtarget
