#include "groups/track_features.hpp"

#include <array>
#include <numbers>

#include "groups/rows.hpp"
#include "groups/series.hpp"

namespace dimtarget::groups {
namespace {

constexpr Index kVersion1Features = 20;
constexpr double kLargestFeature = 1e30;  // fits a float
constexpr double kRoundingError = 1e-9;   // of a length in pixels or a ratio, which ranks would magnify
constexpr double kLeastStep = 1e-3;       // keeps the ratios of a steady quantity's changes from blowing up
constexpr double kLeastSpeed = 0.02;      // the same, in pixels a frame

using Series = std::vector<double>;

Series column_of(Rows rows, double Detection::* column) {
  return mapped(rows, [&](const Detection* row) { return row->*column; });
}

/// How a quantity varies, in some unit.
struct Variation {
  double spread;                     ///< its deviation
  double step, change_4, change_16;  ///< its median change over 1, 4 and 16 rows
  double rms_step;

  template <class T>
  Variation(const std::vector<T>& values, double unit) {
    const auto change = [&](Index lag) {
      return ratio(median_magnitude(changes_of(values, std::min(lag, std::ssize(values) / 2))), unit);
    };
    spread = ratio(root_mean_square(values, mean_of(values)), unit);
    step = change(1), change_4 = change(4), change_16 = change(16);
    rms_step = ratio(root_mean_square(changes_of(values, 1)), unit);
  }

  /// As shares of the mean.
  explicit Variation(const Series& values) : Variation(values, std::abs(mean_of(values))) {}
};

/// The strongest sinusoid in a column: its swing as a share of the mean, and its period in frames.
struct Flicker {
  double depth = 0, period = 0;
};

Flicker strongest_sinusoid(Rows rows, double Detection::* column) {
  constexpr Index kSteps = 2 * kPieceRows;  // twice the resolution of a piece, so that no peak is missed
  constexpr Index kSlowest = 4;             // slower swings are a change of range or background
  static const auto turns = [] {
    std::array<std::complex<double>, kSteps> values;
    for (Index i = 0; i < kSteps; ++i) values[i] = std::polar(1.0, 2 * std::numbers::pi * i / kSteps);
    return values;
  }();
  const double centre = mean_of(column_of(rows, column));
  std::pair<double, Index> best{0, kSlowest};
  for (Index k = kSlowest; k <= kSteps / 2; ++k) {
    std::complex<double> total;
    for (const Detection* row : rows) total += (row->*column - centre) * turns[k * row->frame % kSteps];
    best = std::max(best, {std::norm(total), k});
  }
  return {ratio(2 * std::sqrt(best.first) / std::ssize(rows), std::abs(centre)),
          static_cast<double>(kSteps) / best.second};
}

/// A wingbeat does not keep its phase for long, so a long piece gives the mean of its parts.
Flicker flicker_of(Rows rows, double Detection::* column) {
  const std::vector<Rows> parts = pieces_of(rows);
  Flicker mean;
  for (const Rows part : parts) {
    const Flicker flicker = strongest_sinusoid(part, column);
    mean.depth += flicker.depth / std::ssize(parts), mean.period += flicker.period / std::ssize(parts);
  }
  return mean;
}

/// The way of a piece, about its least-squares line.
class Path {
 public:
  Path(Rows rows, const Shake& shake)
      : rows_(rows), places_(mapped(rows, [&](const Detection* row) { return shake.steadied(*row); })) {
    for (Index i = 0; i < std::ssize(rows); ++i) course_.add(rows[i]->frame, places_[i]);
  }

  Position velocity() const { return course_.velocity(); }

  std::vector<Position> departures() const {
    std::vector<Position> departures = places_;
    for (Index i = 0; i < std::ssize(rows_); ++i) departures[i] -= course_.at(rows_[i]->frame);
    return departures;
  }

  /// The changes of velocity from each run of `lag` rows to the next.
  std::vector<Position> swerves(Index lag) const {
    lag = std::min(lag, std::ssize(rows_) / 3);
    std::vector<Position> velocities = changes_of(places_, lag);
    for (Index i = 0; i < std::ssize(velocities); ++i)
      velocities[i] /= static_cast<double>(rows_[i + lag]->frame - rows_[i]->frame);
    return changes_of(velocities, lag);
  }

 private:
  Rows rows_;
  std::vector<Position> places_;
  Course course_;
};

Series vertical(const std::vector<Position>& positions) {
  return mapped(positions, [](Position position) { return position.real(); });
}

double length_of(const Detection* row) { return row->width > 0 ? row->length : row->size; }
double width_of(const Detection* row) { return row->width > 0 ? row->width : row->size; }
double elongation_of(const Detection* row) {
  return ratio(length_of(row) - width_of(row), length_of(row) + width_of(row));
}

/// The elongation at twice the angle, which changes smoothly even as a shape passes through round.
std::complex<double> shape_of(const Detection* row) {
  const double turn = row->angle * std::numbers::pi / 90;
  return elongation_of(row) * std::complex(std::cos(turn), std::sin(turn));
}

/// Calls add(name, value[, suffix]) for each feature. A model file refers to them by place, and
/// docs/classes.md defines them. The heading is left out: a whole group shares it, so what was learned of it
/// by chance would be counted once for each member.
template <class Add>
void describe(Rows rows, const Shake& shake, FeatureVersion version, const Add& add) {
  const Series amplitudes = column_of(rows, &Detection::amplitude),
               fluxes = column_of(rows, &Detection::flux), sizes = column_of(rows, &Detection::size);
  const Variation amplitude(amplitudes), flux(fluxes), size(sizes);
  const Flicker flicker = flicker_of(rows, &Detection::amplitude);
  const Path path(rows, shake);
  const std::vector<Position> departures = path.departures(), swerves = path.swerves(1);
  const double speed = std::abs(path.velocity()), sway = root_mean_square(departures);
  const auto add_fast = [&](std::string_view name, const Variation& variation) {
    add(name, variation.spread, "_spread");
    add(name, variation.step, "_step");
  };
  add("amplitude", median_of(amplitudes));
  add("flux", median_of(fluxes));
  add("size", median_of(sizes));
  add("score", mean_of(column_of(rows, &Detection::score)));
  add("position_error", mean_of(column_of(rows, &Detection::position_error)));
  add_fast("amplitude", amplitude);
  add_fast("flux", flux);
  add_fast("size", size);
  add("flicker", flicker.depth);
  add("flicker_share", std::pow(ratio(flicker.depth, amplitude.spread), 2) / 2);
  add("flicker_period", flicker.period);
  add("flux_flicker", flicker_of(rows, &Detection::flux).depth);
  add("speed", speed);
  add("sway", sway);
  add("swerve", median_magnitude(swerves));
  add("seen", std::ssize(rows) / (rows.back()->frame - rows.front()->frame + 1.0));
  add("stationary",
      mean_of(mapped(rows, [](const Detection* row) { return row->flags & kStationary ? 1.0 : 0; })));
  if (version == FeatureVersion::v1) return;

  const Series lengths = mapped(rows, length_of), widths = mapped(rows, width_of);
  const std::vector<std::complex<double>> shapes = mapped(rows, shape_of);
  const Series tilts = mapped(shapes, [](std::complex<double> shape) { return shape.imag(); });
  const Variation length(lengths), width(widths), shape(shapes, 1), tilt(tilts, 1);
  add("length", median_of(lengths));
  add("width", median_of(widths));
  add("elongation", median_of(mapped(rows, elongation_of)));
  add("level", median_of(mapped(shapes, [](std::complex<double> value) { return value.real(); })));
  add("tilt", median_magnitude(tilts));
  add("area", median_of(mapped(rows, [](const Detection* row) {
        return ratio(length_of(row) * width_of(row), row->size * row->size);
      })));
  add("fill", median_of(mapped(rows, [](const Detection* row) {
        return ratio(row->flux, row->amplitude * length_of(row) * width_of(row));
      })));
  using Named = std::pair<std::string_view, const Variation&>;
  const std::array<Named, 6> variations{{{"length", length},
                                         {"width", width},
                                         {"shape", shape},
                                         {"tilt", tilt},
                                         {"amplitude", amplitude},
                                         {"flux", flux}}};
  for (const auto& [name, variation] : std::span(variations).first(4)) add_fast(name, variation);
  for (const auto& [name, variation] : variations) {
    add(name, variation.change_4, "_change_4");
    add(name, variation.change_16, "_change_16");
    add(name, (variation.change_4 + kLeastStep) / (variation.step + kLeastStep), "_drift");
    add(name, (variation.rms_step + kLeastStep) / (variation.step + kLeastStep), "_bursts");
  }

  add("wander", sway / (speed + kLeastSpeed));
  add("vertical_sway", root_mean_square(vertical(departures)));
  add("vertical_swerve", median_magnitude(vertical(swerves)));
  for (const auto& [lag, suffix] : {std::pair{3, "_3"}, {8, "_8"}}) {
    const std::vector<Position> slow = path.swerves(lag);
    add("swerve", median_magnitude(slow), suffix);
    add("vertical_swerve", median_magnitude(vertical(slow)), suffix);
  }
}

}  // namespace

std::vector<std::string> track_feature_names() {
  std::array<Detection, kConfirmedRows> rows;
  History piece;
  for (Detection& row : rows) row.frame = std::ssize(piece), piece.push_back(&row);
  std::vector<std::string> names;
  describe(piece, {}, FeatureVersion::v2, [&](std::string_view name, double, std::string_view suffix = {}) {
    names.emplace_back(name).append(suffix);
  });
  return names;
}

Index feature_count(FeatureVersion version) {
  static const Index newest = std::ssize(track_feature_names());
  return version == FeatureVersion::v1 ? kVersion1Features : newest;
}

Array<float> piece_features(std::span<const Rows> pieces, const Shake& shake, FeatureVersion version) {
  constexpr Index kInFrameUnits = 2;  // the first features, which may be as small as they like
  Array<float> features({std::ssize(pieces), feature_count(version)});
  for (Index i = 0; i < std::ssize(pieces); ++i) {
    Index place = 0;
    describe(pieces[i], shake, version, [&](std::string_view, double value, std::string_view = {}) {
      const bool noise =
          version != FeatureVersion::v1 && place >= kInFrameUnits && std::abs(value) < kRoundingError;
      features(i, place++) =
          noise || std::isnan(value) ? 0 : std::clamp(value, -kLargestFeature, kLargestFeature);
    });
  }
  return features;
}

bool have_extents(std::span<const History> histories) {
  return std::ranges::any_of(histories, [](const History& history) { return history.front()->width > 0; });
}

TrackFeatures track_features(std::span<const Detection> rows) {
  const std::vector<History> histories = histories_of(rows);
  std::vector<Rows> pieces;
  for (const History& history : histories) std::ranges::copy(pieces_of(history), std::back_inserter(pieces));
  return {piece_features(pieces, Shake(histories, Reference::scene), FeatureVersion::v2),
          array_of(mapped(pieces, [](Rows piece) -> Index { return piece.front()->track; }))};
}

}  // namespace dimtarget::groups
