#include "dimtarget/learned_predictors.hpp"

#include "dimtarget/correlate.hpp"
#include "filters/model.hpp"
#include "filters/samples.hpp"
#include "filters/tile.hpp"
#include "predict/rbf_kernels.hpp"

namespace dimtarget {
namespace {

using filters::Bank;
using filters::kRingPixels;

constexpr std::string_view kTreeKind = "tree predictor";
constexpr std::string_view kRbfKind = "rbf predictor";
constexpr int kMaxUniformSize = 101;
constexpr double kStrongQuantile = 0.99;
constexpr double kOutlierFactor = 10;

static_assert(trees::kSampleBlock % kRbfBlock == 0, "a tile is a whole number of the network's blocks");

Image subtract_from(const Image& frame, Image prediction) {
  std::ranges::transform(frame, prediction, prediction.begin(), std::minus{});
  return prediction;
}

/// The samples, without those that stand far out from the strongest clutter. One hot pixel or bright target
/// would otherwise rule both the least squares and the features' scale.
filters::Samples clutter_samples(const filters::Examples& examples) {
  filters::Samples samples = examples.samples();
  require(samples.set.bank == Bank::ring, "a clutter predictor is trained on the ring bank");
  samples.require_enough();
  const std::vector<float>& ring_deviation = samples.channels[kRingPixels];
  const auto contrast = [&](trees::Row i) {
    return std::max(ring_deviation[i], std::abs(samples.target()[i]));
  };
  std::vector<trees::Row> ranked = trees::all_rows(samples.size());
  const auto strong = ranked.begin() + static_cast<Index>(kStrongQuantile * samples.size());
  std::ranges::nth_element(ranked, strong, {}, contrast);
  const double limit = kOutlierFactor * contrast(*strong);
  samples.keep(trees::rows_where(samples.size(), [&](trees::Row i) { return contrast(i) <= limit; }));
  return samples;
}

}  // namespace

UniformPredictor::UniformPredictor(const Options& options) {
  const auto [size, hole] = options;
  require(size >= 3 && size <= kMaxUniformSize && size % 2 == 1, "size must be odd and from 3 to ",
          kMaxUniformSize, ", not ", size);
  require(hole == 0 || (hole % 2 == 1 && hole < size), "hole must be 0, or odd and less than size, not ",
          hole);
  kernel_ = Image({size, size}, -1.0F / (size * size - hole * hole));
  const int first = (size - hole) / 2;
  for (int r = first; r < first + hole; ++r) std::fill_n(kernel_.row(r) + first, hole, 0);
  kernel_(size / 2, size / 2) += 1;
}

Image UniformPredictor::residual(const Image& frame, Threads threads) {
  return filters::correlate(frame, kernel_, threads);
}

TreePredictor TreePredictor::train(const filters::Examples& examples, filters::LearnOptions options) {
  options.stopping = filters::Stopping::none;
  options.trees = options.trees.value_or(1);
  return TreePredictor(filters::learn_from(clutter_samples(examples), options).filter);
}

Image TreePredictor::residual(const Image& frame, Threads threads) {
  return subtract_from(frame, filter_(frame, threads));
}

std::string TreePredictor::to_bytes() const { return filter_.model().to_bytes(kTreeKind); }

TreePredictor TreePredictor::from_bytes(std::string_view bytes) {
  const filters::LearnedFilter filter(filters::LearnedFilter::Model::from_bytes(bytes, kTreeKind));
  model::expect(filter.features().bank == Bank::ring, "a predictor must use the ring bank");
  return TreePredictor(filter);
}

RbfPredictor RbfPredictor::train(const filters::Examples& examples, RbfOptions options) {
  const filters::Samples samples = clutter_samples(examples);
  Array<float> inputs({kRingPixels, samples.size()});
  Array<float> targets({samples.size()});
  for (int k = 0; k < kRingPixels; ++k) std::ranges::copy(samples.channels[k], inputs.row(k));
  std::ranges::copy(samples.target(), targets.begin());
  double squares = 0;
  for (const double value : inputs) squares += value * value;
  require(options.spread > 0, "spread must be above 0, not ", options.spread);
  if (squares > 0) options.spread *= std::sqrt(squares / samples.size());
  return RbfPredictor(RbfNetwork::fit(inputs, targets, options));
}

Image RbfPredictor::residual(const Image& frame, Threads threads) {
  static const filters::FeatureSet ring = filters::checked({Bank::ring});
  return subtract_from(frame, filters::predict(frame, ring, threads, [&](filters::FeatureTile& tile) {
                         network_.add_to(tile.base(), tile.features().data(), tile.size());
                       }));
}

std::string RbfPredictor::to_bytes() const {
  model::Writer writer;
  writer.put<float>(network_.spread_);
  writer.put<float>(network_.peak_);
  writer.put_list<float>(network_.weights_);
  writer.put_list<float>(network_.centres_);
  return writer.seal(kRbfKind);
}

RbfPredictor RbfPredictor::from_bytes(std::string_view bytes) {
  model::Reader reader(bytes, kRbfKind);
  RbfNetwork network;
  network.inputs_ = kRingPixels;
  network.spread_ = reader.get<float>();
  network.peak_ = reader.get<float>();
  network.weights_ = reader.get_list<float>();
  network.centres_ = reader.get_list<float>();
  reader.finish();
  model::expect(network.spread_ > 0, "the spread is not positive");
  model::expect(network.units() <= kMaxRbfUnits, "it has too many units");
  model::expect(std::ssize(network.centres_) == network.units() * kRingPixels,
                "centres and weights differ in number");
  return RbfPredictor(std::move(network));
}

}  // namespace dimtarget
