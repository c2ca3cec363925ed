#pragma once

#include "dimtarget/detect.hpp"
#include "image/pyramid.hpp"

namespace dimtarget {

/// A volume after the filter across its planes: the target's profile less a wider mean. What is left of the
/// search is two-dimensional.
class Slices {
 public:
  /// `sizes` holds nothing, one width, or the widths across planes, rows and columns.
  Slices(const Frame& volume, const std::vector<double>& sizes, Threads threads);

  /// The options to search each slice with.
  static Options options_within(Options options);

  Index count() const { return count_; }
  Channel operator[](Index plane) const;

  /// The share of a slice's false peaks that are peaks across the planes too.
  double peak_share() const;

  /// Takes rows of all slices, with `plane` set. Keeps the best of each target, and measures it across
  /// planes.
  void resolve(std::vector<Detection>& rows) const;

 private:
  void read_variance(const Frame& volume);
  void learn_variance(Threads threads);
  double height(const Image& voxels, const Detection& row, Index plane) const;
  void measure(Detection& row) const;

  Index count_, rows_, cols_;
  double sigma_, unit_;
  Index reach_;
  Image voxels_, filtered_, variance_;  // a row for each plane; the last is empty if the noise is even
};

}  // namespace dimtarget
