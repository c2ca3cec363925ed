#pragma once

#include <cstdint>
#include <vector>

#include "image/patch.hpp"
#include "image/survey.hpp"

namespace dimtarget {

namespace model {
class Archive;
}

/// One image to search: a frame, a blend of its bands, or a slice of a volume.
struct Channel {
  ImageView pixels;
  std::optional<ImageView> mask{};      ///< nonzero pixels become holes
  std::optional<ImageView> variance{};  ///< in any unit; pixels become holes unless it is positive and finite

  Channel transposed() const;
  Channel columns(Index first, Index count) const;
};

/// A frame at one resolution, in the units of its survey.
struct Level {
  static constexpr Index kMargin = 4;

  int depth = 0;                ///< a pixel here is 2^depth pixels of the frame across
  Plane<float> pixels;          ///< mirrored into the margin; holes are filled in from their edges
  Plane<std::uint8_t> missing;  ///< 1 in holes (masked or not finite) and in the margin
  Index holes = 0;

  Rect area() const { return {0, 0, pixels.rows(), pixels.cols()}; }
  Index valid_pixels() const { return area().area() - holes; }
  double pitch() const { return 1 << depth; }
  double to_frame(double position) const { return (position + 0.5) * pitch() - 0.5; }
  double from_frame(double position) const { return (position + 0.5) / pitch() - 0.5; }

  /// The pixel that is nearest to a position in the frame.
  std::pair<Index, Index> nearest(double row, double col) const {
    const auto along = [&](double from_edge, Index length) {
      return std::clamp<Index>(from_edge, 0, (length << depth) - 1) >> depth;
    };
    return {along(row + 0.5, pixels.rows()), along(col + 0.5, pixels.cols())};
  }

  /// The pixel of `window` where sign * value is highest. It stays at (row, col) unless another is higher.
  std::pair<Index, Index> brightest(const Rect& window, float sign, Index row, Index col) const {
    window.for_each([&](Index r, Index c) {
      if (sign * pixels[r][c] > sign * pixels[row][col]) row = r, col = c;
    });
    return {row, col};
  }

  bool has(Index row, Index col) const {
    return row >= 0 && col >= 0 && row < pixels.rows() && col < pixels.cols() && !missing[row][col];
  }

  Index count_valid(const Rect& window) const;

  /// The most pixels that a square can cover, which is less than its area in a thin frame.
  Index largest_overlap(Index side) const { return (Rect{0, 0, side, side} & area()).area(); }

  /// Covers `window` with 0 for the pixels within `spread` of a missing one, and 1 for the others. `spread`
  /// is at most kMargin.
  void read_validity(const Rect& window, Patch& validity, Index spread = 0) const;

  /// Calls visit(part) on rectangles that cover every pixel of `window` within `reach` of a missing one.
  template <class Visit>
  void for_each_part_near_missing(const Rect& window, Index reach, const Visit& visit) const {
    const Rect reached = window.grown(reach) & area();
    window.for_each_part_outside(count_valid(reached) < reached.area() ? Rect{} : area().grown(-reach),
                                 visit);
  }
};

/// A frame at full resolution and at halves of it. Loading another frame reuses the memory.
class Pyramid {
 public:
  /// Reads the finest level, which the caller may change before `build`.
  Level& read(const Channel& channel, Threads threads);

  /// The same for values that the caller works out from another pyramid, whose holes and units they keep.
  Level& derive_from(const Pyramid& other);

  /// The same, starting from the other's values.
  Level& copy_from(const Pyramid& other);

  /// Completes up to `depths` levels: fewer if the frame is small.
  void build(int depths, Threads threads);

  /// By 180 degrees.
  void turn_half(Threads threads);

  void archive(model::Archive& archive);

  Level& finest() { return levels_[0]; }
  int depths() const { return static_cast<int>(levels_.size()); }
  const Level& operator[](int depth) const { return levels_[depth]; }
  const Survey& survey() const { return survey_; }

  /// One over each pixel's deviation, about 1 if typical and NaN in holes. Empty without a variance map.
  const Image& precision() const { return precision_; }

 private:
  Survey survey_;
  Image precision_;
  std::vector<Level> levels_ = std::vector<Level>(1);
};

}  // namespace dimtarget
