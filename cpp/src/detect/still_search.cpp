#include "detect/still_search.hpp"

#include "detect/calibration.hpp"
#include "image/require.hpp"

namespace dimtarget {

void check_frame(const Frame& frame) {
  const ImageView& pixels = frame.pixels;
  require(pixels.rows > 0 && pixels.cols > 0 && pixels.data, "a frame needs at least 1 x 1 pixels, not ",
          pixels.rows, " x ", pixels.cols);
  if (const auto& mask = frame.mask) {
    require(mask->rows == pixels.rows && mask->cols == pixels.cols && mask->data, "the mask is ", mask->rows,
            " x ", mask->cols, ", but the frame is ", pixels.rows, " x ", pixels.cols);
  }
}

void finish(Result& result, const Options& options) {
  for (Detection& row : result.detections) row.score = reported_score(options, row.score);
  Summary& summary = result.summary;
  summary.expected_false = options.pfa * summary.valid_pixels;
  if (!result.detections.empty()) {
    summary.reason.clear();
  } else if (summary.reason.empty()) {
    summary.reason = "no peak reached the threshold";
  }
}

Candidates StillSearch::find_peaks(const Frame& frame, const SearchPlan& plan, double least_score,
                                   Summary& summary) {
  pyramid_.load(frame.pixels, frame.mask, plan.depths, plan.threads);
  summary.valid_pixels = pyramid_[0].valid_pixels();
  if (pyramid_.survey().constant) {
    summary.reason =
        summary.valid_pixels > 0 ? "the frame is constant" : "every pixel is masked or not finite";
    return {};
  }
  return search_.run(pyramid_, plan, least_score, summary);
}

}  // namespace dimtarget
