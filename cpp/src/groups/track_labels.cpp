#include <map>

#include "dimtarget/groups/track_classifier.hpp"
#include "groups/histories.hpp"
#include "groups/rows.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

// How far past its edge a box still holds a row. It is 2 px past the outermost pixel centres, as in
// evaluation.
constexpr double kMargin = 1.5;

using Boxes = std::multimap<std::int64_t, const LabelledBox*>;

Boxes by_frame(std::span<const LabelledBox> truth) {
  Boxes boxes;
  for (const LabelledBox& box : truth) {
    require(!box.label.empty(), "a box in frame ", box.frame, " has no class");
    require(std::isfinite(box.row + box.col + box.height + box.width) && box.height > 0 && box.width > 0,
            "a box in frame ", box.frame, " must be finite, with a positive height and width");
    boxes.emplace(box.frame, &box);
  }
  return boxes;
}

/// Of the boxes that hold the row, the one with the nearest centre; null if none does.
const LabelledBox* holder(const Detection& row, const Boxes& boxes) {
  const LabelledBox* nearest = nullptr;
  double least = kInfinity;
  for (auto [entry, end] = boxes.equal_range(row.frame); entry != end; ++entry) {
    const LabelledBox& box = *entry->second;
    const Position offset = position_of(row) - Position(box.row, box.col);
    if (std::abs(offset.real()) <= box.height / 2 + kMargin &&
        std::abs(offset.imag()) <= box.width / 2 + kMargin && std::norm(offset) < least) {
      nearest = &box;
      least = std::norm(offset);
    }
  }
  return nearest;
}

std::string_view label_of(const History& history, const Boxes& boxes) {
  if (!is_confirmed(history)) return {};
  std::map<std::string_view, Index> votes;
  Index held = 0;
  for (const Detection* row : history) {
    if (const LabelledBox* box = holder(*row, boxes)) ++votes[box->label], ++held;
  }
  for (const auto& [label, count] : votes) {
    if (2 * count >= std::ssize(history)) return label;
  }
  return 10 * held < std::ssize(history) ? kFalseTrack : std::string_view();
}

}  // namespace

std::vector<std::string> label_tracks(std::span<const Detection> rows, std::span<const LabelledBox> truth) {
  const Boxes boxes = by_frame(truth);
  std::vector<std::string> labels;
  for (const History& history : histories_of(rows)) labels.emplace_back(label_of(history, boxes));
  return labels;
}

}  // namespace dimtarget::groups
