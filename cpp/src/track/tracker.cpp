#include "track/tracker.hpp"

#include <algorithm>
#include <functional>
#include <numbers>

#include "image/disc_index.hpp"
#include "track/parts.hpp"

namespace dimtarget {
namespace {

using Course = Trajectory::Course;

constexpr double kNeighbourhood = 24;  // pixels
constexpr std::size_t kMostStrays = 64, kMostLeads = 8;
constexpr double kFastest = 100;  // pixels a frame

/// For each row: the others that are near, and whether one is close enough to pull its fit aside.
struct Company {
  Index neighbours = 0;
  bool crowded = false;
};

std::vector<Company> company_of(std::span<const Sighting> sightings) {
  DiscIndex places;
  for (const Sighting& sighting : sightings) places.add(sighting.row.row, sighting.row.col, kNeighbourhood);
  std::vector<Company> company(sightings.size());
  for (Index i = 0; i < std::ssize(sightings); ++i) {
    const Detection& row = sightings[i].row;
    places.for_each_at(row.row, row.col, [&](Index k) {
      const Detection& other = sightings[k].row;
      const double squared =
          std::norm(position_of(other) - position_of(row)) + std::pow(other.plane - row.plane, 2);
      if (k == i || squared > kNeighbourhood * kNeighbourhood) return;
      company[i].neighbours += 1;
      company[i].crowded |=
          squared < std::pow(0.9 * (row.size + other.size), 2) && other.flux / row.flux > 0.3;
    });
  }
  return company;
}

}  // namespace

// Where rows come and go all the time, one that is far from a track is more likely new.
Novelty Tracker::novelty(Index pixels) const {
  const auto cost = [&](double births, double most) {
    return std::clamp(-std::log(2 * std::numbers::pi * births / pixels + 1e-12), 4.0, most);
  };
  // In a crowd, a row that is far from its track is nearer to many others.
  const double most = cost(static_cast<double>(followers_.size()), 15) + 5;
  const double any = cost(births_, std::min(9.5, most));
  return {any, std::max(any, cost(clear_births_, std::min(15.0, most)))};
}

Dynamics Tracker::usual_dynamics() const {
  Dynamics usual;
  double count = 4;  // the defaults count as a few tracks
  for (const Follower& follower : followers_) {
    if (!follower.is_established() || follower.missed > 2) continue;
    count += 1;
    for (const auto field : {&Dynamics::log_process_noise, &Dynamics::log_step, &Dynamics::steadiness}) {
      usual.*field += (follower.trajectory.dynamics().*field - usual.*field) / count;
    }
  }
  return usual;
}

Tracker::Linked Tracker::link(std::vector<Sighting>& sightings, const Step& step) {
  std::erase_if(followers_, std::mem_fn(&Follower::is_lost));
  const bool starting = next_serial_ == 0;

  Linked linked;
  double least = HUGE_VAL;
  Index best = 0;
  std::vector<std::pair<Lapse, Association>> tried;  // mostly one, as the readings agree
  for (const TimeReading& reading : step.readings) {
    auto same = std::ranges::find(tried, reading.lapse, &std::pair<Lapse, Association>::first);
    if (same == tried.end()) {
      same =
          tried.emplace(same, reading.lapse,
                        associate(followers_, sightings, step.motion, reading.lapse, novelty(step.pixels)));
    }
    linked.misfits.push_back(same->second.cost);
    if (same->second.cost + reading.cost < least)
      least = same->second.cost + reading.cost, best = same - tried.begin();
  }
  auto& [lapse, association] = tried[best];
  for (Follower& follower : followers_) follower.trajectory.advance(step.motion, lapse);
  join_parts(sightings, association, followers_);
  const std::vector<bool> shared = follow_blends(sightings, association);

  const Dynamics usual = usual_dynamics();
  const std::vector<Company> company = company_of(sightings);
  std::vector<Index> straying;
  double births = 0, clear_births = 0;
  for (Follower& follower : followers_) follower.missed += 1;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    const Detection& row = sightings[i].row;
    const auto& match = association.matches[i];
    Evidence::Link link{.cost = 0, .step = 0, .missed = 0, .neighbours = company[i].neighbours};
    linked.followers.push_back(match ? match->follower : std::ssize(followers_));
    Follower& follower =
        match ? followers_[match->follower] : followers_.emplace_back(row, usual, next_serial_++);
    if (match) {
      link.cost = match->guess.cost(row);
      link.step = position_of(row) - follower.trajectory.last_seen();
      link.missed = follower.missed - 1 - follower.blended;
      if (!shared[i]) {
        follower.trajectory.observe(row, match->guess.course, company[i].crowded);
        follower.learn_look(row);
      }
    } else {
      births += 1, clear_births += row.score >= kClearScore;
    }
    follower.missed = follower.blended = 0;
    follower.evidence.add(sightings[i], link);
    const bool strays = !match || match->guess.course == Course::jump || follower.evidence.traits().rows < 3;
    if (strays && row.score >= kClearScore && straying.size() < kMostStrays)
      straying.push_back(linked.followers.back());
  }
  offer_leads(straying, step.motion);
  if (!starting) {
    births_ += 0.3 * (births - births_);
    clear_births_ += 0.05 * (clear_births - clear_births_);
  }
  return linked;
}

// Targets that cross give one row for a while, with the flux of both. Returns which rows are such blends.
std::vector<bool> Tracker::follow_blends(std::span<const Sighting> sightings,
                                         const Association& association) {
  std::vector<bool> seen(followers_.size()), shared(sightings.size());
  for (const auto& match : association.matches) {
    if (match) seen[match->follower] = true;
  }
  std::vector<Index> hidden;
  DiscIndex places;
  for (Index f = 0; f < std::ssize(followers_); ++f) {
    const Follower& follower = followers_[f];
    if (seen[f] || !follower.is_established() || follower.missed - follower.blended > 2) continue;
    hidden.push_back(f);
    const Point at = follower.trajectory.usual().position;
    places.add(at.real(), at.imag(), 1 + 2 * follower.size);
  }
  for (std::size_t i = 0; i < sightings.size() && !hidden.empty(); ++i) {
    const auto& match = association.matches[i];
    if (!match || !followers_[match->follower].is_established()) continue;
    const Detection& row = sightings[i].row;
    std::vector<Follower*> members{&followers_[match->follower]};
    double flux = members[0]->flux;
    Point centre = flux * members[0]->trajectory.usual().position;
    places.for_each_at(row.row, row.col, [&](Index h) {
      Follower& other = followers_[hidden[h]];
      const Point at = other.trajectory.usual().position;
      if (seen[hidden[h]] || std::abs(at - position_of(row)) > 1 + std::max(row.size, other.size)) return;
      if (!(other.flux / row.flux > 0)) return;
      seen[hidden[h]] = true;
      members.push_back(&other);
      flux += other.flux, centre += other.flux * at;
    });
    if (members.size() == 1) continue;
    // If the row has not grown, the others may be gone, and the row is all its own track's.
    shared[i] = row.flux / members[0]->flux > 1 + 0.25 * (flux / members[0]->flux - 1) ||
                row.length > 1.4 * members[0]->size;
    if (!shared[i]) continue;
    for (Follower* member : members) {
      member->trajectory.shift(0.5 * (position_of(row) - centre / flux));
      member->blended += 1;
    }
    members[0]->blended -= 1;
  }
  return shared;
}

// Two rows of a fast target are too far apart to be sure of. A third in line with them settles it.
void Tracker::offer_leads(std::span<const Index> straying, const Motion& motion) {
  std::vector<Stray> earlier = std::exchange(strays_, {});
  for (Stray& stray : earlier) stray.position = motion(stray.position);
  for (const Index f : straying) {
    Follower& follower = followers_[f];
    const Point at = follower.trajectory.last_seen();
    strays_.push_back({at, follower.amplitude});
    std::ranges::stable_sort(earlier, {}, [&](const Stray& stray) { return std::norm(stray.position - at); });
    std::size_t leads = 0;
    for (const auto& [position, amplitude] : earlier) {
      const double ratio = amplitude / follower.amplitude;
      if (std::abs(position - at) < kFastest && ratio > 0.5 && ratio < 2 && leads++ < kMostLeads)
        follower.trajectory.add_lead(position);
    }
  }
}

void Tracker::clear() {
  followers_.clear();
  strays_.clear();
}

void Tracker::archive(model::Archive& archive) {
  archive(followers_, strays_, next_serial_, births_, clear_births_);
}

}  // namespace dimtarget
