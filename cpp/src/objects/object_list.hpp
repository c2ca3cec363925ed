#pragma once

#include <optional>

#include "dimtarget/detection.hpp"
#include "image/suppression.hpp"

namespace dimtarget {

/// The covariance of the positions of an object's pixels.
struct Moments {
  double down, across, both;
};

/// Rows, and the ground that each covers. Give them from the strongest down: a row depends only on stronger
/// ones, so a stricter threshold gives the first rows of the same table.
class ObjectList {
 public:
  /// Something that may be part of an object.
  struct Part {
    double row, col;
    float sign;
    double score;
    bool loose = false;  ///< it may lie as far off as a side lobe does
  };

  /// The number of the object that the part lies on.
  std::optional<Index> owner(const Part& part);

  /// If there is one, the part can only raise its score.
  bool absorb(const Part& part);

  /// An object that is not round has `moments`.
  void add(const Detection& row, const std::optional<Moments>& moments = {});

  /// Strongest first.
  std::vector<Detection> rows() &&;

 private:
  struct Object {
    Detection row;
    std::optional<Moments> moments;
    Index number;
  };

  Object* object_at(const Part& part);

  Suppression<Object> objects_;
  Index count_ = 0;
};

/// Strongest first; equal rows keep their order.
void sort_by_score(std::vector<Detection>& rows);

/// Joins the rows of two searches of one image.
std::vector<Detection> joined(const std::vector<Detection>& rows, const std::vector<Detection>& more);

/// Drops each row that has a stronger one close by, within `planes`, or `lobe_planes` if it may be a side
/// lobe. Dropped rows still count, so that a long target is reported once.
void merge_across_planes(std::vector<Detection>& rows, double planes, double lobe_planes);

}  // namespace dimtarget
