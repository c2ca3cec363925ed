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
  // Each thread keeps the buffers for ordinary frames. Those of a huge frame go, as does a user's stages'
  // state.
  constexpr Index kLargestKept = Index{3840} * 2400;
  thread_local StillSearch kept;
  StillSearch own;
  StillSearch& stills =
      frame.pixels.rows * frame.pixels.cols <= kLargestKept && !search.plan().threshold ? kept : own;
  const auto main = [&](const ImageView& pixels, const std::optional<ImageView>& mask, double least_score) {
    return stills.run(pixels, mask, search.plan(), least_score);
  };
  return search.run(frame, main, stills);
}

void draw(const Detection& peak, Index rows, double radius, Image& map) {
  const Index top = std::lround(peak.plane) * rows, row = std::lround(peak.row), col = std::lround(peak.col);
  const double sigma = std::max(peak.size / kWidthPerSigma, 0.7);
  (Rect::around(row, col, std::lround(radius * sigma)) & Rect{0, 0, rows, map.cols()})
      .for_each([&](Index r, Index c) {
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
  if (frame.bands.length <= kMostBandsWithPolarity || !options.spectrum.empty())
    loose.pfa = std::max(options.pfa, 1e-2);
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
