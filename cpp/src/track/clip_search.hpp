#pragma once

#include "detect/engine.hpp"
#include "track/defects.hpp"
#include "track/paths.hpp"
#include "track/scene_model.hpp"

namespace dimtarget {

/// The search of each image of a clip, with the help of the images before.
class ClipSearch {
 public:
  /// What became of the last image.
  struct Step {
    Motion motion{};
    bool cut = false;  ///< it shows another scene than the one before
  };

  ClipSearch(SearchPlan plan, bool moving_only);

  /// `elapsed` frame periods have passed since the last image.
  Result run(const Channel& channel, Budget budget, double elapsed);

  const Step& last_step() const { return step_; }

  /// Of the last image from the scene; null if it had none.
  const Pyramid* change() const { return has_change_ ? &change_ : nullptr; }

  /// The paths of the first sign that are scored as in clutter, after the last image.
  std::vector<std::pair<Point, PathTerms>> paths_in(Subject subject);

  /// Keeps targets of the last image out of the scene, where they would leave a trail.
  void mark_moving(const std::vector<Detection>& rows);

 private:
  /// What is kept of the frames, or of their change, from one image to the next.
  struct History {
    Subject subject;
    Engine engine{};
    std::vector<HeightMap> maps{};
    std::vector<PathFinder> finders{};  ///< one for each sign
  };

  bool repeats_last() const;
  void update_scene();
  std::vector<Detection> find_targets(Budget budget, double elapsed, Summary& summary);
  Candidates follow_paths(History& history, double least_score, double elapsed) const;

  SearchPlan plan_, change_plan_;
  bool moving_only_;
  Pyramid now_, before_, change_;
  bool started_ = false;
  bool has_change_ = false;
  double skipped_ = 0;  // frame periods spent on blank and repeated images
  Step step_;
  Result last_;
  Defects defects_;
  SceneModel scene_;
  History in_frame_{Subject::frame}, in_change_{Subject::change};
};

}  // namespace dimtarget
