#include "detect/frame_search.hpp"

#include <cmath>

#include "detect/anomaly.hpp"
#include "detect/calibration.hpp"
#include "detect/merge.hpp"
#include "detect/volume.hpp"
#include "image/require.hpp"

namespace dimtarget {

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
  if (const auto& mask = frame.mask) {
    require(mask->rows == pixels.rows && mask->cols == pixels.cols && mask->data, "the mask is ", mask->rows,
            " x ", mask->cols, ", but the frame is ", pixels.rows, " x ", pixels.cols);
  }
}

FrameSearch::FrameSearch(Options options)
    : options_(std::move(options)), plan_(options_), reducer_(options_.spectrum) {}

Result FrameSearch::run(const Frame& frame, const ImageSearch& main, StillSearch& stills) {
  const double least = least_own_score(options_);
  Result result = frame.planes.length > 1 ? search_volume(frame, least, stills)
                  : frame.bands.length > 1 || !options_.spectrum.empty()
                      ? search_bands(frame, least, main, stills)
                      : main(frame.pixels, frame.mask, least);
  for (Detection& row : result.detections) row.score = reported_score(options_, row.score);
  Summary& summary = result.summary;
  summary.expected_false = options_.pfa * summary.valid_pixels;
  if (!result.detections.empty()) {
    summary.reason.clear();
  } else if (summary.reason.empty()) {
    summary.reason = "no peak reached the threshold";
  }
  return result;
}

Result FrameSearch::search_bands(const Frame& frame, double least_score, const ImageSearch& main,
                                 StillSearch& stills) {
  const BandImages bands = reducer_.reduce(frame, options_.threads);
  const bool with_anomalies = !bands.components.empty() && !options_.moving_only;
  const double toll = with_anomalies ? std::log10(2) : 0;  // the two searches share the false alarms
  Result result = main(bands.main, {}, least_score + toll);
  for (Detection& row : result.detections) row.amplitude *= bands.unit, row.flux *= bands.unit;
  distances_ = with_anomalies ? dimtarget::anomaly_distances(bands) : Image{};
  if (!with_anomalies) return result;

  SearchPlan upward = plan_;
  upward.signs = {1};
  upward.review = nullptr;  // a verifier knows images, not anomaly maps
  const bool chi_square = is_chi_square(distances_, std::ssize(bands.components));
  if (!chi_square && upward.background == Background::automatic) upward.background = Background::clutter;
  std::vector<Detection> anomalies =
      stills.run(as_searchable(distances_, chi_square), {}, upward, least_score + toll).detections;
  measure_anomalies(bands, frame.bands.length > kMostBandsWithPolarity ? Polarity::both : options_.polarity,
                    anomalies);
  add_unless_present(result.detections, anomalies);
  for (Detection& row : result.detections) row.score -= toll;
  return result;
}

Result FrameSearch::search_volume(const Frame& frame, double least_score, StillSearch& stills) const {
  const SearchPlan plan(Slices::options_within(options_));
  const Slices slices(frame, options_.sizes, options_.threads);
  const double bonus = -std::log10(slices.peak_share());
  Result result;
  for (Index plane = 0; plane < slices.count(); ++plane) {
    Result slice = stills.run(slices[plane], {}, plan, least_score - bonus);
    for (Detection& row : slice.detections) row.plane = plane, row.score += bonus;
    result.detections.insert(result.detections.end(), slice.detections.begin(), slice.detections.end());
    const Index valid = result.summary.valid_pixels + slice.summary.valid_pixels;
    if (plane == 0 || slice.summary.reason.empty()) result.summary = slice.summary;
    result.summary.valid_pixels = valid;
  }
  slices.resolve(result.detections);
  return result;
}

}  // namespace dimtarget
