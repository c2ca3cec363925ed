#pragma once

#include <array>

#include "detect/match_stage.hpp"
#include "track/kinematics.hpp"

namespace dimtarget {

/// What a height map was made from.
enum class Subject {
  frame,   ///< it shows fixed things too, so a path counts only once it has drifted through the scene
  change,  ///< the frame less the scene
};

/// A path's score in clutter is linear in these.
struct PathTerms {
  float height, travel, age;  ///< logarithms
  float one = 1;
};

/// Track-before-detect: follows many faint guesses at a target, and sums the evidence along each.
///
/// If a target of height d lies at x, the likelihood ratio of a height map T is exp(d T(x) - d^2 / 2). A path
/// multiplies its ratio by the mean of that over where it expects to be. Without a target the mean is 1, so
/// in Gaussian noise the rate of paths with a ratio above W falls as 1 / W: log10 W is a score, up to a
/// constant. Clutter persists from frame to frame, so there a path is scored by its mean height and how far
/// it has come.
class PathFinder {
 public:
  explicit PathFinder(Subject subject = Subject::frame) : subject_(subject) {}

  /// Takes over the next map, `lapse` after the last. Gives the paths that score
  /// `least_score`.
  Candidates advance(HeightMap& map, const Motion& motion, const Lapse& lapse, double least_score);

  /// What a path of the last map has summed so far was not a target's.
  void discredit(const Candidate& end, double pitch);

  /// The position and the terms of each path that the last map showed, and that is scored as in clutter.
  std::vector<std::pair<Point, PathTerms>> in_clutter(const HeightMap& map) const;

  void archive(model::Archive& archive);

 private:
  struct Path {
    Kinematics state;  // in pixels of the map
    double evidence;   // the log of the likelihood ratio
    double height;     // a running mean
    Point on_sensor;   // where it last moved there
    Point origin;      // where it settled, carried along with the scene
    int age = 0;
    bool seen = true;               // the last map did not rule it out
    std::array<float, 4> beside{};  // running means of the heights around it

    void archive(model::Archive& archive) {
      archive(state, evidence, height, on_sensor, origin, age, seen, beside);
    }
  };
  struct Peak {
    Point position;
    float height;

    void archive(model::Archive& archive) { archive(position, height); }
  };

  bool sums_evidence(const HeightMap& map, Point position) const;
  void follow(const HeightMap& map, const Motion& motion, const Lapse& lapse);
  void start_paths(const HeightMap& map, const Motion& motion, double elapsed);
  void thin_out();
  void measure_persistence(const HeightMap& map, const Motion& motion);
  std::optional<PathTerms> terms_of(const Path& path) const;
  double score(const Path& path, const HeightMap& map) const;

  Subject subject_;
  std::vector<Path> paths_;
  std::vector<Peak> peaks_;  // of the last frame
  Plane<float> last_heights_;
  // How much of the heights' variance stays put on the sensor, and in the scene.
  double fixed_share_ = 0, scene_share_ = 0;
};

}  // namespace dimtarget
