#pragma once

#include <map>

#include "image/pyramid.hpp"
#include "track/motion.hpp"

namespace dimtarget {

/// Hot and dead pixels: spikes that stay on one pixel while the scene moves past.
class Defects {
 public:
  /// Notes the frame's spikes, and replaces the known defects by their neighbours.
  void inspect(Level& frame, Threads threads);

  /// Takes the motion that led to the inspected frame, and repairs the defects that it reveals. Returns the
  /// parts of the frame before that they have marked.
  std::vector<Rect> learn(Level& frame, const Motion& motion);

 private:
  struct Suspect {
    Point in_scene;  // where the scene that was behind it has gone
    int credit = 0;  // rises when it spikes, and falls when it does not
    bool spiking = false, known = false;
  };

  std::map<std::pair<Index, Index>, Suspect> suspects_;
};

}  // namespace dimtarget
