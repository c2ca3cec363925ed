#pragma once

#include "image/pyramid.hpp"
#include "match/candidate.hpp"
#include "model/archive.hpp"
#include "track/kernels.hpp"
#include "track/registration.hpp"

namespace dimtarget {

/// What the scene looks like without its movers: a running mean of the frames, carried along with the camera.
class SceneModel {
 public:
  /// Forgets everything before `frame`.
  void start(const Level& frame);

  /// Writes to `change` how `frame` differs from the scene, scaled to the noise of one frame, and learns from
  /// the frame. What has just come into view has no change.
  void update(const Pyramid& image, const Alignment& alignment, Level& change, Threads threads);

  /// Whether a peak of the change can be a target: it is well inside the known scene, and it is not the ghost
  /// of something that has left, which the scene would show and the frame would not. Nor is it the residue of
  /// a fixed thing. Forgets a clear ghost.
  bool vouches_for(const Level& frame, const Candidate& peak);

  /// What the scene was at a pixel before it learnt `frame`, the last one.
  float predicted(const Level& frame, Index row, Index col) const;

  /// Takes back what the last update learned in `area`, where a mover is.
  void unlearn(const Level& frame, const Rect& area);

  /// Lets the next frame replace `area`.
  void forget(const Rect& area);

  void turn_half();

  const Plane<float>& mean() const { return mean_; }

  void archive(model::Archive& archive);

 private:
  /// Decides whether the frame is too far from the usual to be learnt. Returns the usual variance of the
  /// change.
  float judge(const Alignment& alignment, float step);
  void update_tile(const Level& frame, const Rect& tile, const Motion& back, float gain, SceneRule rule,
                   Level& change);

  Plane<float> mean_, age_, next_mean_, next_age_;
  Rect trusted_;                      // in the last frame
  float noise_ = 1, unevenness_ = 0;  // of the last frame that was learnt
  int disturbed_ = 0;                 // frames since then
};

}  // namespace dimtarget
