#pragma once

#include "track/defects.hpp"
#include "track/path_search.hpp"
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

  ClipSearch(SearchPlan plan, bool moving_only) : plan_(std::move(plan)), moving_only_(moving_only) {}

  /// `elapsed` frame periods have passed since the last image.
  Result run(const ImageView& pixels, const std::optional<ImageView>& mask, double least_score,
             double elapsed);

  const Step& last_step() const { return step_; }

  /// Keeps targets of the last image out of the scene, where they would leave a trail.
  void mark_moving(const std::vector<Detection>& rows);

 private:
  bool repeats_last() const;
  void update_scene();
  std::vector<Detection> find_targets(double least_score, double elapsed, Summary& summary);

  SearchPlan plan_;
  bool moving_only_;
  Pyramid now_, before_, change_;
  bool started_ = false;
  bool has_change_ = false;
  double skipped_ = 0;  // frame periods spent on blank and repeated images
  Step step_;
  Result last_;
  Defects defects_;
  SceneModel scene_;
  PathSearch in_frame_{Subject::frame}, in_change_{Subject::change};
};

}  // namespace dimtarget
