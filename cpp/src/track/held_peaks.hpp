#pragma once

#include <optional>

#include "track/fusion.hpp"
#include "track/kinematics.hpp"

namespace dimtarget {

/// What a frame shows by itself changes slowly, and whatever is new shows in its change. So while all goes as
/// expected, most frames are not searched whole: the peaks of the last search are found again where their
/// tracks lead, and keep their scores.
class HeldPeaks {
 public:
  /// Takes a row of the last image, and its velocity through the scene.
  void hold(const Sighting& sighting, Point velocity);

  /// Adds the held peaks to the clues from the image's change, and lets them go. Returns false, and adds
  /// none, if the image must be searched: a clear peak is not there, or the change shows something else.
  bool carry(const Pyramid& image, const Motion& motion, const Lapse& lapse, AllClues& clues);

  void clear() { peaks_.clear(); }

  void archive(model::Archive& archive) { archive(peaks_); }

 private:
  struct Peak {
    Point position, velocity;
    double amplitude = 0, size = 0;
    float score = 0, path_score = 0, noise_share = 0;

    void archive(model::Archive& archive) {
      archive(position, velocity, amplitude, score, path_score, noise_share);
      archive.up_to(1e4, size);
    }
  };

  static std::optional<Candidate> found_again(const Pyramid& image, const Peak& peak);

  std::vector<Peak> peaks_;
};

}  // namespace dimtarget
