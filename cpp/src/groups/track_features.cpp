#include <array>
#include <functional>
#include <numbers>

#include "groups/rows.hpp"
#include "groups/shake.hpp"
#include "image/order.hpp"

namespace dimtarget::groups {
namespace {

// A model file's trees refer to these by place. docs/classes.md defines them. The heading is left out: a
// whole group shares it, so what the trees learn of it by chance would be counted once for each member.
constexpr std::array kNames{
    "amplitude",      "flux",           "size",         "score",       "position_error", "amplitude_spread",
    "amplitude_step", "flux_spread",    "flux_step",    "size_spread", "size_step",      "flicker",
    "flicker_share",  "flicker_period", "flux_flicker", "speed",       "sway",           "swerve",
    "seen",           "stationary"};

constexpr double kLargestFeature = 1e30;  // fits a float

using Column = double Detection::*;

double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

template <class Value>
double mean(Rows rows, const Value& value) {
  double total = 0;
  for (const Detection* row : rows) total += std::invoke(value, *row);
  return total / std::ssize(rows);
}

/// The lower median of value(i), for i from `first` to the last row.
template <class Value>
double median(Rows rows, Index first, const Value& value) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (Index i = first; i < std::ssize(rows); ++i) values.push_back(value(i));
  return quantile(values, 0.5);
}

/// A column's median, and as shares of its mean: its deviation, and its median change from row to row.
struct Level {
  double middle, spread, step;
};

Level level_of(Rows rows, Column column) {
  const double centre = mean(rows, column);
  const double variance = mean(rows, [&](const Detection& row) { return std::pow(row.*column - centre, 2); });
  const double step =
      median(rows, 1, [&](Index i) { return std::abs(rows[i]->*column - rows[i - 1]->*column); });
  return {median(rows, 0, [&](Index i) { return rows[i]->*column; }),
          ratio(std::sqrt(variance), std::abs(centre)), ratio(step, std::abs(centre))};
}

/// The strongest sinusoid in a column: its swing as a share of the mean, and its period in frames.
struct Flicker {
  double depth, period;
};

Flicker flicker_of(Rows rows, Column column) {
  constexpr Index kSteps = 2 * kPieceRows;  // twice the resolution of a piece, so that no peak is missed
  constexpr Index kSlowest = 4;             // slower swings are a change of range or background
  static const auto turns = [] {
    std::array<std::complex<double>, kSteps> values;
    for (Index i = 0; i < kSteps; ++i) values[i] = std::polar(1.0, 2 * std::numbers::pi * i / kSteps);
    return values;
  }();
  const double centre = mean(rows, column);
  std::pair<double, Index> best{0, kSlowest};
  for (Index k = kSlowest; k <= kSteps / 2; ++k) {
    std::complex<double> total;
    for (const Detection* row : rows) total += (row->*column - centre) * turns[k * row->frame % kSteps];
    best = std::max(best, {std::norm(total), k});
  }
  return {ratio(2 * std::sqrt(best.first) / std::ssize(rows), std::abs(centre)),
          static_cast<double>(kSteps) / best.second};
}

struct Motion {
  Position velocity;
  double sway, swerve;
};

Motion motion_of(Rows rows, const Shake& shake) {
  std::vector<Position> path;
  Course course;
  for (const Detection* row : rows) course.add(row->frame, path.emplace_back(shake.steadied(*row)));
  double off_course = 0;
  for (Index i = 0; i < std::ssize(rows); ++i) off_course += std::norm(path[i] - course.at(rows[i]->frame));
  const auto velocity = [&](Index i) {
    return (path[i] - path[i - 1]) / static_cast<double>(rows[i]->frame - rows[i - 1]->frame);
  };
  return {course.velocity(), std::sqrt(off_course / std::ssize(rows)),
          std::sqrt(median(rows, 2, [&](Index i) { return std::norm(velocity(i) - velocity(i - 1)); }))};
}

std::array<double, kNames.size()> features_of(Rows rows, const Shake& shake) {
  const Level amplitude = level_of(rows, &Detection::amplitude), flux = level_of(rows, &Detection::flux),
              size = level_of(rows, &Detection::size);
  const Flicker flicker = flicker_of(rows, &Detection::amplitude);
  const Motion motion = motion_of(rows, shake);
  return {amplitude.middle,
          flux.middle,
          size.middle,
          mean(rows, &Detection::score),
          mean(rows, &Detection::position_error),
          amplitude.spread,
          amplitude.step,
          flux.spread,
          flux.step,
          size.spread,
          size.step,
          flicker.depth,
          std::pow(ratio(flicker.depth, amplitude.spread), 2) / 2,
          flicker.period,
          flicker_of(rows, &Detection::flux).depth,
          std::abs(motion.velocity),
          motion.sway,
          motion.swerve,
          std::ssize(rows) / (rows.back()->frame - rows.front()->frame + 1.0),
          mean(rows, [](const Detection& row) { return (row.flags & kStationary) != 0; })};
}

}  // namespace

std::vector<std::string> track_feature_names() { return {kNames.begin(), kNames.end()}; }

std::vector<Array<float>> piece_features(std::span<const History> histories) {
  const Shake shake(histories);
  std::vector<Array<float>> tracks;
  for (const History& history : histories) {
    const std::vector<Rows> pieces = pieces_of(history);
    Array<float>& features = tracks.emplace_back(Shape{std::ssize(pieces), std::ssize(kNames)});
    for (Index i = 0; i < std::ssize(pieces); ++i) {
      std::ranges::transform(features_of(pieces[i], shake), features.row(i), [](double value) {
        return std::clamp(value, -kLargestFeature, kLargestFeature);
      });
    }
  }
  return tracks;
}

TrackFeatures track_features(std::span<const Detection> rows) {
  const std::vector<History> histories = histories_of(rows);
  const std::vector<Array<float>> features = piece_features(histories);
  std::vector<float> values;
  std::vector<Index> ids;
  for (Index t = 0; t < std::ssize(histories); ++t) {
    values.insert(values.end(), features[t].begin(), features[t].end());
    ids.insert(ids.end(), features[t].rows(), histories[t].front()->track);
  }
  return {array_of(values, {std::ssize(ids), std::ssize(kNames)}), array_of(ids)};
}

}  // namespace dimtarget::groups
