#pragma once

// A simulated thermal camera. Lengths are in pixels, times in frames and brightness in counts.
// The world's coordinates are those of the frame that an unmoved camera sees.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget::fields {

using Point = std::array<double, 2>;  ///< (row, col)

/// A Gaussian spot, drawn in front of all clutter.
struct Target {
  double amplitude = 60;            ///< the mean peak; negative for a dark target
  double size = 2;                  ///< the full width at half maximum
  double flicker = 0;               ///< the amplitude swings by this share ...
  double period = 6;                ///< ... once in so many frames
  double wander = 0;                ///< the deviation of a Brownian step along each axis
  double sway = 0;                  ///< the deviation of a smooth excursion from the path
  double speed = 1;                 ///< along a random heading, if there is no velocity; 0 hovers
  std::optional<Point> position{};  ///< at frame 0; by default at random, away from other targets
  std::optional<Point> velocity{};
  int label = 0;  ///< the class
  Index first_frame = 0;
  std::optional<Index> last_frame{};
};

enum class Formation { flock, line, wedge };

/// Targets that travel together. A member's position and velocity count from the group's; its speed is
/// unused.
struct Group {
  std::vector<Target> members{};
  Formation formation = Formation::flock;
  double spacing = 14;
  double speed = 1;
  std::optional<Point> position{};
  std::optional<Point> velocity{};
};

struct SceneOptions {
  int random_targets = 8;  ///< default targets, besides those listed
  std::vector<Target> targets{};
  std::vector<Group> groups{};

  double level = 7000;
  double clutter = 200;               ///< about the contrast of a cloud against the sky
  double horizon = 0.72;              ///< the sky's share of the frame: 0 is all ground, 1 all sky
  std::optional<Image> background{};  ///< replaces the three above; centred, and mirrored past its edges
  double foreground = 0;              ///< the share of the frame that nearer trees cover
  double parallax = 1.5;              ///< how many times faster than the rest they move

  Point pan{};          ///< the camera's step each frame; the scene moves the other way
  double jitter = 0;    ///< the deviation of its aim along each axis, new in each frame
  double rotation = 0;  ///< its roll each frame, in degrees
  double zoom = 0;      ///< the relative growth of its magnification each frame, up to 8 times either way

  double noise = 4;    ///< the deviation of the white noise
  double stripes = 0;  ///< the deviation of each column's fixed offset
  int hot_pixels = 0;  ///< each has a fixed excess of 0.5 to 1.5 times hot_excess
  double hot_excess = 150;
  int dead_pixels = 0;  ///< each reads 0
  std::uint64_t seed = 0;
};

struct TruthRow {
  Index frame;
  double row, col, height, width;
  Index track;
  Index label;
  Index group;  ///< -1 for a lone target
  double amplitude;
};

struct SceneFrame {
  Image image;
  std::vector<TruthRow> truth;     ///< the targets whose centres are in view
  std::array<double, 6> to_world;  ///< a 2 x 3 matrix that takes (row, col, 1) to the world
};

/// An endless clip in constant memory. A long pan meets the mirror image of the world.
class Scene {
 public:
  Scene(Index rows, Index cols, const SceneOptions& options = {}, Threads threads = {});
  Scene(Scene&&) noexcept;
  Scene& operator=(Scene&&) noexcept;
  ~Scene();

  SceneFrame next(Threads threads = {});

  /// 1 at hot pixels, -1 at dead ones and 0 elsewhere.
  Array<std::int8_t> defects() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dimtarget::fields
