#pragma once

#include <vector>

#include "dimtarget/detect.hpp"
#include "model/archive.hpp"

namespace dimtarget {

/// A frame's bands, reduced to images that the two-dimensional search takes. NaN marks ignored pixels.
struct BandImages {
  /// The band mean; with a known spectrum, the blend that shows it best, in multiples of the spectrum.
  Image main;
  double unit = 1;  ///< of `main` and `components`

  /// The leading principal components less their local means. None if the bands differ only in gain, or the
  /// spectrum is known.
  std::vector<Image> components;
};

/// Reduces bands. The blend for a known spectrum rests on all frames so far, so that it changes slowly.
class BandReducer {
 public:
  explicit BandReducer(std::vector<double> spectrum) : spectrum_(std::move(spectrum)) {}

  BandImages reduce(const Frame& frame, Threads threads);

  void archive(model::Archive& archive) {
    archive(covariance_, frames_);
    const Shape square(2, std::ssize(spectrum_));
    model::expect(frames_ == 0 || covariance_.shape() == square, "its covariance does not fit its spectrum");
  }

 private:
  std::vector<double> spectrum_;
  Array<double> covariance_;
  Index frames_ = 0;
};

}  // namespace dimtarget
