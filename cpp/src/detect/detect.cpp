#include "dimtarget/detect.hpp"

#include <cmath>

#include "detect/calibration.hpp"
#include "detect/still_search.hpp"
#include "detect/targets.hpp"

namespace dimtarget {
namespace {

/// Each thread keeps the buffers for ordinary frames. Those for a huge one are its own.
std::shared_ptr<StillSearch> search_for(const Frame& frame) {
  constexpr Index kLargestKept = Index{3840} * 2400;
  thread_local const auto kept = std::make_shared<StillSearch>();
  return frame.pixels.rows * frame.pixels.cols <= kLargestKept ? kept : std::make_shared<StillSearch>();
}

}  // namespace

Result detect(const Frame& frame, const Options& options) {
  options.check();
  check_frame(frame);
  const auto search = search_for(frame);
  Result result;
  Candidates peaks = search->find_peaks(frame, SearchPlan(options), least_own_score(options), result.summary);
  result.detections = resolve_targets(search->pyramid(), std::move(peaks), options.threads);
  finish(result, options);
  return result;
}

Image score_map(const Frame& frame, const Options& options) {
  Options loose = options;
  loose.pfa = std::max(options.pfa, 1e-2);
  const Result result = detect(frame, loose);
  const Rect area{0, 0, frame.pixels.rows, frame.pixels.cols};
  Image map({area.rows, area.cols}, 0);
  for (const Detection& peak : result.detections) {
    const Index row = std::lround(peak.row), col = std::lround(peak.col);
    const double sigma = std::max(peak.size / kWidthPerSigma, 0.7);
    (Rect::around(row, col, std::lround(2 * sigma)) & area).for_each([&](Index r, Index c) {
      const double distance = std::hypot(r - row, c - col) / sigma;
      map(r, c) = std::max<float>(map(r, c), peak.score * std::exp(-distance * distance / 2));
    });
  }
  return map;
}

}  // namespace dimtarget
