#include "detect/frame_search.hpp"

#include <cmath>

#include "detect/anomaly.hpp"
#include "detect/calibration.hpp"
#include "detect/layers.hpp"
#include "detect/volume.hpp"
#include "image/precision.hpp"
#include "image/require.hpp"

namespace dimtarget {
namespace {

constexpr Index kCrowdedPixels = 400;  // for each row

double pfa_for(const Frame& frame, const Options& options) {
  if (!options.false_per_frame) return options.pfa;
  const Index valid = count_valid(frame);
  require(valid == 0 || *options.false_per_frame < valid, "false_per_frame must be below the ", valid,
          " valid pixels, not ", *options.false_per_frame);
  return valid > 0 ? *options.false_per_frame / valid : options.pfa;
}

}  // namespace

void check_frame(const Frame& frame, const Options& options) {
  const ImageView& pixels = frame.pixels;
  const Index bands = frame.bands.length, planes = frame.planes.length;
  require(pixels.rows > 0 && pixels.cols > 0 && pixels.data, "a frame needs at least 1 x 1 pixels, not ",
          pixels.rows, " x ", pixels.cols);
  require(bands >= 1 && bands <= Frame::kMostBands, "a frame needs from 1 to ", Frame::kMostBands,
          " bands, not ", bands);
  require(planes >= 1, "a volume needs at least 1 plane, not ", planes);
  detail::element_count({planes, pixels.rows, pixels.cols});
  require(bands == 1 || planes == 1, "a volume cannot have bands: search one band, or their mean");
  require(planes == 1 || !options.moving_only, "moving_only works on images, not on volumes");
  require(options.spectrum.empty() || std::ssize(options.spectrum) == bands, "the spectrum has ",
          options.spectrum.size(), " values, but the frame has ", bands, " bands");
  for (const auto& [name, map] : {std::pair{"mask", frame.mask}, {"variance map", frame.variance}}) {
    if (!map) continue;
    require(map->rows == pixels.rows && map->cols == pixels.cols && map->data, "the ", name, " is ",
            map->rows, " x ", map->cols, ", but the frame is ", pixels.rows, " x ", pixels.cols);
  }
}

FrameSearch::FrameSearch(Options options)
    : options_(std::move(options)), plan_(options_), reducer_(options_.spectrum) {}

void FrameSearch::set_pfa(double pfa) {
  Options changed = options_;
  changed.pfa = pfa;
  changed.false_per_frame = {};
  changed.check();
  options_ = std::move(changed);
}

Result FrameSearch::run(const Frame& frame, const ChannelSearch& main, Engine& others,
                        const Revision& revise) {
  const double pfa = pfa_for(frame, options_), least = least_own_score(options_, pfa);
  Result result = frame.planes.length > 1 ? search_volume(frame, least, others)
                  : frame.bands.length > 1 || !options_.spectrum.empty()
                      ? search_bands(frame, least, main, others)
                      : main({frame.pixels, frame.mask, frame.variance}, {least});
  apply_calibration(options_, result.detections);
  if (revise) revise(result, -std::log10(pfa));
  Summary& summary = result.summary;
  summary.expected_false = pfa * summary.valid_pixels;
  summary.crowded =
      std::ssize(result.detections) > std::max<Index>(summary.valid_pixels / kCrowdedPixels, 16);
  if (!result.detections.empty()) {
    summary.reason.clear();
  } else if (summary.reason.empty()) {
    summary.reason = "no peak reached the threshold";
  }
  return result;
}

Result FrameSearch::search_bands(const Frame& frame, double least_score, const ChannelSearch& main,
                                 Engine& others) {
  const BandImages bands = reducer_.reduce(frame, options_.threads);
  const bool with_anomalies = !bands.components.empty() && !options_.moving_only;
  const Budget budget{least_score, with_anomalies ? 0.5 : 1};
  Result result = main({bands.main, {}, frame.variance}, budget);
  for (Detection& row : result.detections) row.amplitude *= bands.unit, row.flux *= bands.unit;
  distances_ =
      with_anomalies
          ? dimtarget::anomaly_distances(
                bands,
                frame.variance ? precision_of(*frame.variance, typical_variance(*frame.variance)) : Image{})
          : Image{};
  if (!with_anomalies) return result;

  // A user's verifier knows images, and an anomaly may be as small as a pixel.
  SearchPlan upward = plan_;
  upward.signs = {1};
  upward.verifier = nullptr;
  upward.review.demote_spikes = false;
  const Image searchable = as_searchable(distances_, is_chi_square(distances_, std::ssize(bands.components)));
  std::vector<Detection> anomalies = others.detect({searchable}, upward, budget).detections;
  measure_anomalies(bands, frame.bands.length > kMostBandsWithPolarity ? Polarity::both : options_.polarity,
                    anomalies);
  result.detections = joined(result.detections, anomalies);
  return result;
}

Result FrameSearch::search_volume(const Frame& frame, double least_score, Engine& others) const {
  const SearchPlan plan(Slices::options_within(options_));
  const Slices slices(frame, options_.sizes, options_.threads);
  Result result;
  for (Index plane = 0; plane < slices.count(); ++plane) {
    Result slice = others.detect(slices[plane], plan, {least_score, 1 / slices.peak_share()});
    for (Detection& row : slice.detections) row.plane = plane;
    result.detections.insert(result.detections.end(), slice.detections.begin(), slice.detections.end());
    const Index valid = result.summary.valid_pixels + slice.summary.valid_pixels;
    if (plane == 0 || slice.summary.reason.empty()) result.summary = slice.summary;
    result.summary.valid_pixels = valid;
  }
  slices.resolve(result.detections);
  return result;
}

}  // namespace dimtarget
