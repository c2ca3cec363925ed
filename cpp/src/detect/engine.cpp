#include "detect/engine.hpp"

#include "match/contrast_scan.hpp"
#include "noise/patterns.hpp"
#include "noise/standardise.hpp"
#include "score/fitted.hpp"
#include "score/review.hpp"

namespace dimtarget {
namespace {

// The margins of a thin image are most of its memory, so a long one is searched in overlapping pieces.
constexpr Index kThinRows = 16, kPiece = 1 << 16, kOverlap = 1 << 12;

constexpr Index kThinnestReviewed = 7;

}  // namespace

bool is_blank(const Pyramid& frame, Summary& summary) {
  summary.valid_pixels = frame[0].valid_pixels();
  if (!frame.survey().constant) return false;
  summary.reason = summary.valid_pixels > 0 ? "the frame is constant" : "every pixel is masked or not finite";
  return true;
}

Result Engine::detect(const Channel& channel, const SearchPlan& plan, Budget budget) {
  // Vectors run along rows, so a narrow strip is searched lying down, unless the plan knows up from across.
  const bool oriented =
      plan.predictor || plan.threshold || (!plan.matches.empty() && plan.matches[0].shape.flux);
  if (channel.pixels.cols < 2 * kMaxLanes && channel.pixels.rows > 4 * channel.pixels.cols && !oriented) {
    Result result = detect(channel.transposed(), plan, budget);
    for (Detection& row : result.detections) {
      std::swap(row.row, row.col);
      if (row.length > row.width) row.angle = std::remainder(90 - row.angle, 180);
    }
    return result;
  }
  if (channel.pixels.rows < kThinRows && channel.pixels.cols > kPiece + 2 * kOverlap)
    return detect_in_pieces(channel, plan, budget);
  Result result;
  still_.read(channel, plan.threads);
  if (is_blank(still_, result.summary)) return result;
  still_.build(plan.depths, plan.threads);
  Candidates peaks = search(still_, plan, budget.own_least(), result.summary);
  Objects objects(still_[0], budget);
  objects.add(measurable(), std::move(peaks), plan.review.demote_spikes, plan.threads);
  result.detections = std::move(objects).rows();
  return result;
}

Result Engine::detect_in_pieces(const Channel& strip, const SearchPlan& plan, Budget budget) {
  Result whole;
  const Index length = strip.pixels.cols;
  for (Index first = 0; first < length; first += kPiece) {
    const Index left = std::max<Index>(first - kOverlap, 0),
                right = std::min(first + kPiece + kOverlap, length);
    const Result piece = detect(strip.columns(left, right - left), plan, budget);
    for (Detection row : piece.detections) {
      row.col += left;
      if (row.col >= first - 0.5 && row.col < first + kPiece - 0.5) whole.detections.push_back(row);
    }
    const Index valid =
        whole.summary.valid_pixels + still_[0].count_valid({0, first - left, strip.pixels.rows, kPiece});
    if (first == 0 || piece.summary.reason.empty()) whole.summary = piece.summary;
    whole.summary.valid_pixels = valid;
  }
  sort_by_score(whole.detections);
  return whole;
}

Candidates Engine::search(const Pyramid& image, const SearchPlan& plan, double least_score, Summary& summary,
                          const std::optional<Streaming>& streaming) {
  map_noise(image, plan, streaming);

  const Budget each_sign{least_score, 1.0 / plan.signs.size()};
  const double needed = each_sign.own_least();
  const LeastScores least{
      streaming ? Budget{streaming->reported_score, each_sign.share}.own_least() : needed,
      plan.review.scope == Review::Scope::all ? std::min<double>(needed, kReviewedScore) : needed};
  Candidates peaks = find_blobs(plan, least, summary);
  matches_.resize(plan.matches.size());
  for (std::size_t i = 0; i < matches_.size(); ++i) {
    if (plan.matches[i].depth >= noise_.depths()) continue;
    std::vector<HeightMap>* maps = streaming && i == 0 ? streaming->maps : nullptr;
    std::ranges::copy(matches_[i].run(noise_, plan, plan.matches[i], least, maps, summary.threshold),
                      std::back_inserter(peaks));
  }
  std::erase_if(peaks, [&](const Candidate& c) { return c.first_score < least.first; });
  review_each_sign(plan, peaks);

  std::erase_if(peaks, [&](const Candidate& peak) { return peak.score < needed; });
  for (Candidate& peak : peaks) peak.score = each_sign.final_score(peak.score);
  summary.background = plan.threshold               ? Background::given
                       : noise_.noise_share() > 0.5 ? Background::gaussian
                                                    : Background::clutter;
  return peaks;
}

void Engine::archive(model::Archive& archive, const SearchPlan& plan) {
  archive(noise_);
  matches_.resize(plan.matches.size());
  for (std::size_t i = 0; i < matches_.size(); ++i) matches_[i].archive(archive, plan, plan.matches[i]);
}

void Engine::look_at(const Pyramid& image, Threads threads) {
  measurable_ = remove_patterns(image, even_, threads) ? &even_ : &image;
}

void Engine::map_noise(const Pyramid& image, const SearchPlan& plan,
                       const std::optional<Streaming>& streaming) {
  look_at(image, plan.threads);
  NoiseLaw law;
  if (const Counts* counts = streaming ? streaming->counts : nullptr) {
    law.counts = *counts;  // counts that have come or gone skew a change both ways
    law.counts.size.fill(std::ranges::max(counts->size));
  } else {
    law = NoiseLaw::learn(*measurable_);
  }
  const Pyramid& standard =
      standardise(*measurable_, law, standard_, plan.threads) ? standard_ : *measurable_;
  noise_.measure(standard, plan.depths, law.counts, plan.assumed, streaming.has_value(), plan.threads);
}

Candidates Engine::find_blobs(const SearchPlan& plan, LeastScores least, Summary& summary) const {
  Candidates peaks;
  for (const auto& [depth, share] : plan.blobs) {
    if (depth >= noise_.depths()) continue;
    const FirstScore first(plan.tables->blobs[std::min(depth, 3)], fitted::kBlobPeakDensity,
                           share * noise_.pixel_area(depth), plan.assumed.background);
    const Gate gate = first.gate(least.first);
    summary.threshold = std::max<double>(summary.threshold, first.gate(least.reported).normal_value);
    for (const float sign : plan.signs) {
      for (const Candidate& peak :
           scan_contrast(noise_, depth, sign, gate, plan.tables->blob_weights, plan.threads))
        first.apply(peaks.emplace_back(peak));
    }
  }
  return peaks;
}

void Engine::review_each_sign(const SearchPlan& plan, Candidates& peaks) const {
  const Rect area = noise_.image()[0].area();  // in a signal, every spot would look like a ridge
  if (plan.review.scope == Review::Scope::none || std::min(area.rows, area.cols) < kThinnestReviewed) return;
  // A verifier of version 1 never saw a frame of plain noise.
  const bool own = plan.verifier && !(plan.verifier->model().has_v1() && noise_.is_uniform());
  const Verifier::Model& model = (own ? *plan.verifier : Verifier::shipped()).model();
  const auto dark = std::ranges::stable_partition(peaks, [](const Candidate& peak) { return peak.sign > 0; });
  review(model, noise_, {peaks.begin(), dark.begin()}, plan.review, plan.threads);
  review(model, noise_, dark, plan.review, plan.threads);
}

}  // namespace dimtarget
