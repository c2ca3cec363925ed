#pragma once

#include "detect/engine.hpp"
#include "track/defects.hpp"
#include "track/held_peaks.hpp"
#include "track/view.hpp"

namespace dimtarget {

/// The search of each image of a clip, with the help of the images before.
class ClipSearch {
 public:
  /// What became of the last image.
  struct Step {
    Motion motion{};
    bool compared = false;  ///< with a scene; the first image of one is searched as a still
    bool repeated = false;  ///< it was the image before once more, and has no rows of its own
    bool held = false;      ///< see HeldPeaks
  };

  /// Rows are returned down to `least_followed`, if the budget's least score is higher.
  ClipSearch(SearchPlan plan, const Options& options, double least_followed = HUGE_VAL);

  /// `lapse` is from the last image that was not repeated.
  Result run(const Channel& channel, Budget budget, const Lapse& lapse);

  const Step& last_step() const { return step_; }

  /// What the last image says of these rows. Flags those that may be defects.
  std::vector<Sighting> sight(std::vector<Detection> rows);

  /// Takes what its track knows of each row of the last image. One that is moving is kept out of the scene,
  /// where it would leave a trail.
  void expect(const Sighting& sighting, Point velocity, bool is_moving);

  /// Of the last image from the scene; null if it had none.
  const Pyramid* change() const { return step_.compared ? &change_ : nullptr; }

  /// The paths of the first sign that are scored as in clutter, after the last image.
  std::vector<std::pair<Point, PathTerms>> paths_in(Subject subject);

  /// `area` is that of the images.
  void archive(model::Archive& archive, const Rect& area);

 private:
  /// What has happened since a search.
  struct Interval {
    Motion motion{};
    Lapse lapse{0};
    int images = 0;

    void extend(const Motion& next, const Lapse& by) {
      *this = {motion.then(next), lapse.then(by), images + 1};
    }
    void archive(model::Archive& archive) { archive(motion.factor, motion.shift, lapse, images); }
  };

  /// The search of the frames, or of their change.
  struct Search {
    Subject subject;
    Engine engine{};
    std::vector<HeightMap> maps{};
    Interval since{};
  };

  bool repeats_last() const;
  void update_scene();
  std::vector<Detection> find_targets(Budget budget, const Lapse& lapse, Summary& summary);
  bool is_vouched_for(const Candidate& clue);
  AllClues find_clues(const Fusion& fusion, double reported, const Lapse& lapse, Summary& summary);
  void search(Search& search, const Fusion& fusion, double reported, Summary& summary, AllClues& clues);

  SearchPlan plan_, change_plan_;
  bool moving_only_;
  Camera camera_;
  double least_followed_;
  Pyramid now_, change_;
  Views views_;
  Defects defects_;
  HeldPeaks held_;
  Counts counts_;     // in the frames
  Summary of_frame_;  // from the last search of one
  Search in_frame_{Subject::frame}, in_change_{Subject::change};
  Lapse blank_{0};  // spent on blank images
  Step step_;
  bool searched_ = false;  // the last image was neither blank nor repeated
  AllClues clues_;         // of the last image, each with its own score
};

}  // namespace dimtarget
