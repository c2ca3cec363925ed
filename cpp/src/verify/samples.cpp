#include "verify/samples.hpp"

#include <cmath>
#include <utility>

#include "detect/merge.hpp"
#include "detect/spot_fit.hpp"
#include "detect/still_search.hpp"
#include "image/disc_index.hpp"
#include "image/parallel.hpp"
#include "image/require.hpp"
#include "trees/sampling.hpp"

namespace dimtarget::verify {

/// The rows that a frame's peaks would make: one for each true target, then the false ones.
class Objects {
 public:
  explicit Objects(std::span<const TruthBox> truth) : truth_(truth) {}

  /// The number of the object that a spot belongs to. Give the strongest spots first.
  Index claim(const Spot& spot) {
    if (const auto target = target_at(spot)) return *target;
    std::optional<Index> owner;
    reaches_.for_each_at(spot.row, spot.col, [&](Index i) {
      if (std::hypot(spot.row - false_[i].row, spot.col - false_[i].col) < reach_of(false_[i], true))
        owner = i;
    });
    if (owner) return std::ssize(truth_) + *owner;
    false_.push_back({.row = spot.row, .col = spot.col, .size = kWidthPerSigma * spot.sigma});
    reaches_.add(spot.row, spot.col, reach_of(false_.back(), true));
    return count() - 1;
  }

  bool is_target(Index object) const { return object < std::ssize(truth_); }
  Index count() const { return std::ssize(truth_) + std::ssize(false_); }

 private:
  static constexpr double kBoxMargin = 2;

  std::optional<Index> target_at(const Spot& spot) const {
    std::optional<Index> nearest;
    double least = HUGE_VAL;
    for (Index i = 0; i < std::ssize(truth_); ++i) {
      const TruthBox& box = truth_[i];
      const double down = std::abs(spot.row - box.row), across = std::abs(spot.col - box.col);
      if (down > (box.height - 1) / 2 + kBoxMargin || across > (box.width - 1) / 2 + kBoxMargin) continue;
      if (const double distance = std::hypot(down, across); distance < least) least = distance, nearest = i;
    }
    return nearest;
  }

  std::span<const TruthBox> truth_;
  std::vector<Detection> false_;
  DiscIndex reaches_;
};

namespace {

void check(const ImageView& image, std::span<const TruthBox> truth, bool may_stray) {
  require(image.rows > 0 && image.cols > 0 && image.data, "an image needs at least 1 x 1 pixels, not ",
          image.rows, " x ", image.cols);
  for (const auto& [row, col, height, width] : truth) {
    require(std::isfinite(row + col + height + width) && height > 0 && width > 0,
            "truth boxes must be finite, with a positive height and width");
    require(may_stray || (row + height / 2 > -1 && row - height / 2 < image.rows && col + width / 2 > -1 &&
                          col - width / 2 < image.cols),
            "the box at row ", row, ", col ", col, " lies outside its image of ", image.rows, " x ",
            image.cols, " pixels");
  }
}

}  // namespace

Samples::Samples(const VerifierOptions& options)
    : plan_({.polarity = options.polarity, .threads = options.threads}) {}

void Samples::add(const ImageView& image, std::span<const TruthBox> truth,
                  std::optional<double> variant_weight) {
  check(image, truth, variant_weight.has_value());
  if (!variant_weight) {
    ++frames;
    targets += std::ssize(truth);
  }
  Summary summary;
  pyramid_.read(image, {}, plan_.threads);
  if (is_blank(pyramid_, summary)) return;
  pyramid_.build(plan_.depths, plan_.threads);

  Objects objects(truth);
  std::vector<Sample> found;
  plan_.review = [&](const Searched& frame, std::span<Candidate> peaks) {
    std::ranges::copy(label(frame, peaks, objects), std::back_inserter(found));
  };
  search_.run(pyramid_, plan_, kReviewedScore, summary);
  plan_.review = nullptr;

  for (Sample& sample : found) {
    sample.from_variant = variant_weight.has_value();
    sample.weight = sample.is_target ? variant_weight.value_or(1) : 1;
  }
  const bool cluttered =
      summary.background == Background::clutter || std::ranges::any_of(found, &Sample::in_clutter);
  if (cluttered && !variant_weight)
    clutter_pixels += static_cast<double>(summary.valid_pixels) * plan_.signs.size();
  keep(found, objects.count());
}

/// A peak is judged where its row would be reported.
std::vector<Sample> Samples::label(const Searched& frame, std::span<Candidate> peaks,
                                   Objects& objects) const {
  std::ranges::stable_sort(peaks, std::greater{}, &Candidate::score);
  const Array<float> features = describe(frame, peaks);
  std::vector<Spot> spots(peaks.size());
  parallel_for(std::ssize(peaks), frame.threads,
               [&](Index i) { spots[i] = fit_spots(frame.pyramid, peaks[i])[0]; });
  std::vector<Sample> labelled;
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    if (!(spots[i].amplitude > 0)) continue;
    Sample& sample = labelled.emplace_back();
    std::copy_n(features.row(i), kFeatures, sample.features.begin());
    sample.frame = frames - 1;
    sample.object = objects.claim(spots[i]);
    sample.is_target = objects.is_target(sample.object);
    sample.in_clutter = peaks[i].in_clutter;
  }
  return labelled;
}

/// `found` numbers its frame's objects from 0.
void Samples::keep(std::span<Sample> found, Index objects) {
  std::vector<int> peaks(objects);
  std::vector<float> best(objects);
  for (const Sample& sample : found) {
    ++peaks[sample.object];
    best[sample.object] = std::max(best[sample.object], sample.own_score());
  }
  for (Sample& sample : found) {
    const Index i = std::exchange(sample.object, objects_ + sample.object);
    if (sample.is_target) sample.weight /= peaks[i];  // a target counts once, however many scans find it
    sample.importance = std::pow(5, std::min(best[i], 8.0f) - kReviewedScore);
    if (!survives(sample)) continue;
    samples_.push_back(sample);
    false_peaks_ += !sample.is_target;
  }
  objects_ += objects;
  while (false_peaks_ > kMostFalsePeaks) {
    bar_ *= 1.5;
    false_peaks_ -= std::erase_if(samples_, [&](const Sample& sample) { return !survives(sample); });
  }
}

double Samples::stands_for(const Sample& sample) const {
  return sample.is_target ? 1 : std::max(bar_ / sample.importance, 1.0);
}

/// The peaks of one object stay or go together.
bool Samples::survives(const Sample& sample) const {
  return trees::draw(0, sample.object) * stands_for(sample) < 1;
}

}  // namespace dimtarget::verify
