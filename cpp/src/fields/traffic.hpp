#pragma once

#include "dimtarget/fields_scene.hpp"
#include "fields/random.hpp"

namespace dimtarget::fields {

/// The targets of a scene as they move through the world.
class Traffic {
 public:
  struct Mover {
    Target target;
    Index group;
    Point path;  ///< the position without the sway
    Point velocity;
    Point push;  ///< a unit autoregressive process ...
    Point sway;  ///< ... and the same, smoothed once more
    double phase;

    Point position() const;
    double amplitude(Index frame) const;
    bool present(Index frame) const;
  };

  Traffic(Index rows, Index cols, const SceneOptions& options);
  const std::vector<Mover>& movers() const { return movers_; }
  void advance();

 private:
  void add(const Target& target, Index group, Point position, Point velocity);
  void add(const Group& group, Index number);
  Point free_place(double border);
  Point heading(double speed);

  Point extent_;
  Draws draws_;
  std::vector<Mover> movers_;
};

}  // namespace dimtarget::fields
