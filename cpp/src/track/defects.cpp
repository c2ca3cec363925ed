#include "track/defects.hpp"

#include "image/disc_index.hpp"
#include "image/parallel.hpp"
#include "track/kernels.hpp"

namespace dimtarget {
namespace {

constexpr float kLeastSpike = 2;  // in units, which are about one noise deviation
constexpr int kCreditToLearn = 3, kMostCreditWhileUnknown = 6;
constexpr int kCreditWhenKnown = 200;   // clutter can hide a defect for many frames
constexpr double kTravelToLearn = 2.5;  // pixels of the scene
constexpr int kFramesToFlag = 4;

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
    const Rise rise = rise_at(frame, pixel.first, pixel.second);
    suspect.rise = {0.9f * suspect.rise.top + rise.top, 0.9f * suspect.rise.neighbours + rise.neighbours};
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
        std::abs(suspect.in_scene - at) < kTravelToLearn ||
        suspect.rise.neighbours / suspect.rise.top > kNeighbourShare)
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

void Defects::flag(std::vector<Detection>& rows) {
  DiscIndex places;
  for (const Anchor& anchor : anchors_) places.add(anchor.position.real(), anchor.position.imag(), 1);
  std::vector<Anchor> anchors;
  for (Detection& row : rows) {
    Anchor own{{row.row, row.col}, row.plane};
    places.for_each_at(row.row, row.col, [&](Index i) {
      Anchor& anchor = anchors_[i];
      if (std::abs(Point(row.row, row.col) - anchor.position) >
              0.15 + 4 * std::min(row.position_error, 0.2) ||
          std::abs(row.plane - anchor.plane) > 0.5 || anchor.seen < own.seen)
        return;
      own = {anchor.position, anchor.plane, std::min(anchor.seen + 1, 4 * kFramesToFlag)};
      anchor.seen = -1;  // taken
    });
    if (own.seen >= kFramesToFlag) row.flags |= kStationary;
    anchors.push_back(own);
  }
  for (Anchor& anchor : anchors_) {  // a faint one is not seen in every frame
    if (anchor.seen > 0 && ++anchor.missed <= anchor.seen) anchors.push_back(anchor);
  }
  anchors_ = std::move(anchors);
}

void Defects::archive(model::Archive& archive, const Rect& area) {
  archive(suspects_, anchors_);
  for (const auto& [pixel, suspect] : suspects_)
    model::expect((Rect{pixel.first, pixel.second, 1, 1} & area).area() == 1,
                  "a defect lies outside its frames");
}

}  // namespace dimtarget
