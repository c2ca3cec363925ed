#include "dimtarget/detect.hpp"

#include <cmath>

#include "detect/anomaly.hpp"
#include "detect/frame_search.hpp"
#include "image/require.hpp"

namespace dimtarget {
namespace {

Result search_alone(const Frame& frame, FrameSearch& search) {
  check_frame(frame, search.options());
  require(!search.options().moving_only, "moving_only needs a stream or a stack of frames");
  require(!search.options().alarms_per_hour, "alarms_per_hour needs a stream or a stack of frames");
  // Each thread keeps the buffers for ordinary frames. Those of a huge frame go, as does a user's stages'
  // state.
  constexpr Index kLargestKept = Index{3840} * 2400;
  thread_local Engine kept;
  Engine own_main, own_others;
  const SearchPlan& plan = search.plan();
  const bool keep =
      frame.pixels.rows * frame.pixels.cols <= kLargestKept && !plan.threshold && !plan.predictor;
  const auto main = [&](const Channel& channel, Budget budget) {
    return (keep ? kept : own_main).detect(channel, plan, budget);
  };
  try {
    return search.run(frame, main, keep ? kept : own_others);
  } catch (const std::bad_alloc&) {
    kept = {};
    throw;
  }
}

void draw(const Detection& peak, Index rows, double radius, Image& map) {
  const Index top = std::lround(peak.plane) * rows, row = std::lround(peak.row), col = std::lround(peak.col);
  const double sigma = std::max(peak.size / kWidthPerSigma, 0.7);
  (Rect::near(row, col, radius * sigma) & Rect{0, 0, rows, map.cols()}).for_each([&](Index r, Index c) {
    const double distance = std::hypot(r - row, c - col) / sigma;
    map(top + r, c) = std::max<float>(map(top + r, c), peak.score * std::exp(-distance * distance / 2));
  });
}

}  // namespace

Result detect(const Frame& frame, const Options& options) {
  FrameSearch search(options);
  return search_alone(frame, search);
}

Image score_map(const Frame& frame, const Options& options) {
  options.check();
  Options loose = options;
  if (frame.bands.length <= kMostBandsWithPolarity || !options.spectrum.empty()) {
    loose.pfa = std::max(options.pfa, 1e-2);
    loose.false_per_frame = {};
  }
  FrameSearch search(loose);
  const Result result = search_alone(frame, search);
  const Index rows = frame.pixels.rows;
  const bool anomalous = !search.anomaly_distances().empty();
  Image map = anomalous ? anomaly_scores(search.anomaly_distances(), options.threads)
                        : Image({frame.planes.length, rows, frame.pixels.cols}, 0);
  for (const Detection& peak : result.detections) draw(peak, rows, anomalous ? 0 : 2, map);
  return map;
}

}  // namespace dimtarget
