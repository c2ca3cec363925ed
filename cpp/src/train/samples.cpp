#include "train/samples.hpp"

#include <cmath>
#include <utility>

#include "image/require.hpp"
#include "score/review.hpp"
#include "score/spike.hpp"
#include "trees/sampling.hpp"

namespace dimtarget::train {

/// The rows that a frame's peaks would make: one for each true target, then the false ones.
class Labels {
 public:
  explicit Labels(std::span<const TruthBox> truth) : truth_(truth), count_(std::ssize(truth)) {}

  /// The number of the object that a spot belongs to. Give the strongest spots first.
  Index object_of(const Spot& spot, float sign) {
    if (const auto target = target_at(spot)) return *target;
    if (const auto owner = false_.owner({spot.row, spot.col, sign, 0})) return std::ssize(truth_) + *owner;
    false_.add({.row = spot.row, .col = spot.col, .amplitude = sign, .size = kWidthPerSigma * spot.sigma},
               spot.moments);
    return count_++;
  }

  bool is_target(Index object) const { return object < std::ssize(truth_); }
  Index count() const { return count_; }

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
  ObjectList false_;
  Index count_;
};

namespace {

/// A false peak in noise that scores less than this is no surprise.
constexpr float kExplainedScore = 5.7f;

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
    : plan_({.polarity = options.polarity, .threads = options.threads}),
      start_(options.start ? options.start->model() : Verifier::Model{}) {
  plan_.review.scope = Review::Scope::none;
}

void Samples::add(const ImageView& image, std::span<const TruthBox> truth,
                  std::optional<double> variant_weight) {
  check(image, truth, variant_weight.has_value());
  if (!variant_weight) {
    ++frames;
    targets += std::ssize(truth);
  }
  Summary summary;
  pyramid_.read({image}, plan_.threads);
  if (is_blank(pyramid_, summary)) return;
  pyramid_.build(plan_.depths, plan_.threads);

  Labels labels(truth);
  std::vector<Sample> found;
  for (const float sign : plan_.signs) {
    SearchPlan one_sign = plan_;
    one_sign.signs = {sign};
    Candidates peaks = engine_.search(pyramid_, one_sign, kReviewedScore, summary);
    label(peaks, labels, found);
    if (!variant_weight) pixels += summary.valid_pixels;
  }
  for (Sample& sample : found) {
    sample.from_variant = variant_weight.has_value();
    sample.weight = sample.is_target ? variant_weight.value_or(1) : 1;
  }
  keep(found, labels.count());
}

/// A peak is judged where its row would be reported.
void Samples::label(std::span<Candidate> peaks, Labels& labels, std::vector<Sample>& found) const {
  const NoiseMap& noise = engine_.noise();
  std::ranges::stable_sort(peaks, std::greater{}, &Candidate::score);
  const std::span<Candidate> reviewed = select_for_review(noise.image()[0], peaks, {});
  const Array<float> features = describe(noise, reviewed, false, plan_.threads);
  const Verifier::Model& shipped = Verifier::shipped().model();
  const std::vector<float> start = start_.log_odds_of(noise, reviewed, features);
  const std::vector<float> usual = shipped.log_odds_of(noise, reviewed, features);
  std::vector<std::vector<Spot>> spots(peaks.size());
  parallel_for(std::ssize(peaks), plan_.threads,
               [&](Index i) { spots[i] = measure(engine_.measurable(), peaks[i]); });
  for (Index i = 0; i < std::ssize(peaks); ++i) {
    if (spots[i].empty()) continue;
    const Candidate& peak = peaks[i];
    const Index place = i - (std::ssize(peaks) - std::ssize(reviewed));
    Sample& sample = found.emplace_back();
    sample.frame = frames - 1;
    sample.object = labels.object_of(spots[i][0], peak.sign);
    sample.is_target = labels.is_target(sample.object);
    sample.peak = peak;
    sample.default_score = std::min(peak.first_score, kHighestSpikeScore);
    sample.reviewed = place >= 0;
    if (!sample.reviewed) continue;
    std::copy_n(features.row(place), kFeatures, sample.features.begin());
    sample.default_score = reviewed_score(shipped.curve, usual[place], peak);
    sample.start_log_odds = start[place];
    sample.lead = start_.has_v1() ? 0 : lead_of(peak);
    sample.teaches =
        sample.is_target || peak.standing.noise.share < 0.5f || peak.noise_score > kExplainedScore;
  }
}

/// `found` numbers its frame's objects from 0.
void Samples::keep(std::span<Sample> found, Index objects) {
  std::vector<float> best(objects);
  for (const Sample& sample : found) {
    best[sample.object] = std::max(best[sample.object], sample.peak.first_score);
  }
  for (Sample& sample : found) {
    const Index i = std::exchange(sample.object, objects_ + sample.object);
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

}  // namespace dimtarget::train
