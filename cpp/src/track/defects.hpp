#pragma once

#include <map>

#include "dimtarget/detection.hpp"
#include "model/archive.hpp"
#include "score/spike.hpp"
#include "track/motion.hpp"

namespace dimtarget {

/// What the sensor itself puts in its frames. A spike that stays on one pixel while the scene moves past is a
/// hot or dead pixel, and is removed. Anything wider may be a target that the camera follows, and is only
/// flagged.
class Defects {
 public:
  /// Notes the frame's spikes, and replaces the known defects by their neighbours.
  void inspect(Level& frame, Threads threads);

  /// Takes the motion that led to the inspected frame, and repairs the defects that it reveals. Returns the
  /// parts of the frame before that they have marked.
  std::vector<Rect> learn(Level& frame, const Motion& motion);

  /// Sets kStationary on the rows that have kept their place on the sensor.
  void flag(std::vector<Detection>& rows);

  /// `area` is that of the frames.
  void archive(model::Archive& archive, const Rect& area);

 private:
  struct Suspect {
    Point in_scene;  // where the scene that was behind it has gone
    int credit = 0;  // rises when it spikes, and falls when it does not
    bool spiking = false, known = false;
    Rise rise{};  // summed over recent frames, in which the scene averages out

    void archive(model::Archive& archive) { archive(in_scene, credit, known, rise.top, rise.neighbours); }
  };
  struct Anchor {
    Point position;
    double plane = 0;
    int seen = 0, missed = 0;  // frames after the first; frames since the last

    void archive(model::Archive& archive) { archive(position, plane, seen, missed); }
  };

  std::map<std::pair<Index, Index>, Suspect> suspects_;
  std::vector<Anchor> anchors_;
};

}  // namespace dimtarget
