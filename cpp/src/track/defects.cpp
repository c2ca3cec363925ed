#include "track/defects.hpp"

#include "image/parallel.hpp"
#include "track/kernels.hpp"

namespace dimtarget {
namespace {

constexpr float kLeastSpike = 2;  // in units, which are about one noise deviation
constexpr int kCreditToLearn = 3, kMostCreditWhileUnknown = 6;
constexpr int kCreditWhenKnown = 200;  // clutter can hide a defect for many frames
// A camera that follows a target keeps it on one pixel for about this much travel of the scene, but no more.
constexpr double kTravelToLearn = 2.5;

/// The median of the four neighbours, which one more defect among them does not spoil.
void repair(Level& frame, Index row, Index col) {
  const Source x = frame.pixels.at(row, col);
  const auto [low, high] = std::minmax({x[-1][0], x[1][0], x[0][-1], x[0][1]});
  frame.pixels[row][col] = (double{x[-1][0]} + x[1][0] + x[0][-1] + x[0][1] - low - high) / 2;
}

}  // namespace

void Defects::inspect(Level& frame, Threads threads) {
  using Pixel = std::pair<Index, Index>;
  frame.pixels.mirror_margin();
  const Rect area = frame.area();
  const auto spikes = collect_from_tiles<Pixel>(
      {area.rows, area.cols}, threads, [&](const Rect& tile, std::vector<Pixel>& found) {
        std::vector<Index> cols(tile.cols);
        for (Index r = tile.row; r < tile.bottom(); ++r) {
          const Index count =
              track_kernels().find_spikes(frame.pixels.at(r, tile.col), tile.cols, kLeastSpike, cols.data());
          for (Index i = 0; i < count; ++i) {
            if (!frame.missing[r][tile.col + cols[i]]) found.emplace_back(r, tile.col + cols[i]);
          }
        }
      });
  for (auto& [pixel, suspect] : suspects_) suspect.spiking = false;
  for (const Pixel& pixel : spikes)
    suspects_.try_emplace(pixel, Point(pixel.first, pixel.second)).first->second.spiking = true;
  for (auto& [pixel, suspect] : suspects_) {
    if (suspect.known) {
      suspect.credit = suspect.spiking ? kCreditWhenKnown : suspect.credit - 1;
      if (!frame.missing[pixel.first][pixel.second]) repair(frame, pixel.first, pixel.second);
    } else {
      suspect.credit = std::min(suspect.credit + (suspect.spiking ? 1 : -1), kMostCreditWhileUnknown);
    }
  }
  std::erase_if(suspects_, [](const auto& entry) { return entry.second.credit <= 0; });
}

std::vector<Rect> Defects::learn(Level& frame, const Motion& motion) {
  std::vector<Rect> learned;
  for (auto& [pixel, suspect] : suspects_) {
    if (suspect.known || (suspect.credit == 1 && suspect.spiking)) continue;
    const Point at(pixel.first, pixel.second);
    suspect.in_scene = motion(suspect.in_scene);
    if (!suspect.spiking || suspect.credit < kCreditToLearn ||
        std::abs(suspect.in_scene - at) < kTravelToLearn)
      continue;
    suspect.known = true;
    suspect.credit = kCreditWhenKnown;
    repair(frame, pixel.first, pixel.second);
    const Point trail = motion.inverse()(suspect.in_scene) - at;
    const Index down = std::lround(trail.real()), across = std::lround(trail.imag());
    learned.push_back(Rect{pixel.first + std::min<Index>(down, 0), pixel.second + std::min<Index>(across, 0),
                           std::abs(down) + 1, std::abs(across) + 1}
                          .grown(3));
  }
  return learned;
}

}  // namespace dimtarget
