#pragma once

#include "track/paths.hpp"
#include "track/scene_model.hpp"

namespace dimtarget {

/// All that is known of one scene.
struct View {
  Pyramid last;  ///< the last image of it
  SceneModel scene;
  std::array<std::vector<PathFinder>, 2> finders;  ///< for each Subject and sign
  std::int64_t images = 0;
  float matched = 0;  ///< a running mean of Alignment::matched

  /// As `align` has it. Details that were always found again, and now are not, also show a cut.
  Alignment alignment_to(const Pyramid& now, Camera camera) const;

  void archive(model::Archive& archive) { archive(last, scene, finders, images, matched); }
};

/// The scene in view, and the one before the last cut: a flash or a broken frame looks like a cut, and the
/// scene comes back after it.
class Views {
 public:
  /// Turns to the view that `now` shows. At a cut, that is a new one with no images.
  Alignment face(const Pyramid& now, Camera camera, Threads threads);

  View& current() { return current_; }
  const View& current() const { return current_; }

  /// A motion that no resampling follows, and that came before the last alignment.
  const Motion& upset() const { return upset_; }

  /// `area` is that of the images.
  void archive(model::Archive& archive, const Rect& area);

 private:
  std::optional<Alignment> after_half_turn(const Pyramid& now, Threads threads);

  View current_, former_;
  std::int64_t since_former_ = 0;  // images
  Motion upset_;
};

}  // namespace dimtarget
