#include "filters/samples.hpp"
#include "filters/tile.hpp"
#include "image/read.hpp"

namespace dimtarget::filters {
namespace {

constexpr Index kMinSamples = 64;
constexpr Index kMaxSamples = Index{1} << 26;

/// Keeps the `count` samples with the lowest tickets, in their order.
void thin(Samples& samples, Index count) {
  std::vector<double> tickets(samples.size());
  std::ranges::transform(samples.origins, tickets.begin(), &Samples::Origin::ticket);
  std::ranges::nth_element(tickets, tickets.begin() + count);
  samples.ticket_limit = tickets[count];
  samples.keep(trees::rows_where(
      samples.size(), [&](trees::Row i) { return samples.origins[i].ticket < samples.ticket_limit; }));
}

void add_tile(Samples& samples, const ImageView& input, const ImageView& wanted, const Rect& area,
              FeatureTile& tile) {
  const Image goal = to_image(wanted.crop(area.row, area.col, area.rows, area.cols));
  if (std::ranges::none_of(goal, [](float value) { return std::isfinite(value); })) return;
  tile.compute(input, area, samples.set);
  std::vector<Index> taken;
  for (Index r = 0; r < area.rows; ++r) {
    for (Index c = 0; c < area.cols; ++c) {
      const double ticket = trees::draw(~samples.images, (area.row + r) * input.cols + area.col + c);
      if (ticket >= samples.ticket_limit || !std::isfinite(goal(r, c)) || !tile.is_clear(r, c)) continue;
      samples.origins.push_back({samples.images, area.row + r, area.col + c, ticket});
      taken.push_back(tile.sample(r, c));
      tile.base()[taken.back()] = goal(r, c) - tile.base()[taken.back()];
    }
  }
  for (Index k = 0; k < std::ssize(samples.channels); ++k) {
    std::vector<float>& values = samples.channels[k];
    values.resize(samples.size());
    std::ranges::transform(taken, values.end() - std::ssize(taken),
                           [from = tile.channel(k)](Index i) { return from[i]; });
  }
}

}  // namespace

void Samples::keep(std::span<const trees::Row> rows) {
  const auto compact = [&](auto& values) {
    for (Index i = 0; i < std::ssize(rows); ++i) values[i] = values[rows[i]];
    values.resize(rows.size());
  };
  std::ranges::for_each(channels, compact);
  compact(origins);
}

void Samples::require_enough() const {
  require(images > 0, "there are no images to learn from");
  const int side = 2 * definition_of(set.bank).reach + 1;
  require(size() >= kMinSamples, "only ", size(), " pixels can be learned from, and at least ", kMinSamples,
          " are needed; a pixel counts if its wanted value is finite and no input within its ", side, "x",
          side, " window is masked or non-finite");
  for (const auto& values : channels) {
    require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
            "the pixel values are too large for features in single precision; scale them down");
  }
}

Examples::Examples(const FeatureSet& candidates, Index capacity)
    : samples_(std::make_unique<Samples>(Samples{checked(candidates), capacity})) {
  require(capacity >= 2 * kMinSamples && capacity <= kMaxSamples, "samples must be from ", 2 * kMinSamples,
          " to ", kMaxSamples, ", not ", capacity);
  samples_->channels.resize(Channels(samples_->set).count());
}

Examples::Examples(Examples&&) noexcept = default;
Examples& Examples::operator=(Examples&&) noexcept = default;
Examples::~Examples() = default;

void Examples::add(const ImageView& input, const ImageView& wanted) {
  Samples& samples = *samples_;
  require(input.rows == wanted.rows && input.cols == wanted.cols, "pair ", samples.images,
          " does not match: the input is ", input.rows, "x", input.cols, ", but the wanted image is ",
          wanted.rows, "x", wanted.cols);
  const Tiling tiles = feature_tiling(input);
  FeatureTile tile;
  for (Index i = 0; i < tiles.size(); ++i) {
    add_tile(samples, input, wanted, tiles[i], tile);
    // Thinning a little too far spares doing it for every tile.
    if (samples.size() > samples.capacity) thin(samples, samples.capacity - samples.capacity / 8);
  }
  ++samples.images;
}

}  // namespace dimtarget::filters
