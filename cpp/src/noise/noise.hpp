#pragma once

namespace dimtarget {

/// The noise in one filter's output, at one place.
struct Noise {
  float deviation = 1;
  float samples = 0;  ///< the pixels that the deviation was measured on
  float quantum = 0;  ///< the response to one count, if the noise is made of counts
  float share = 0;    ///< from 0 where structure rules to 1 where this noise does

  /// The standard normal value that is as rare as a response. It is at most response / deviation.
  double normal_value(double response) const;
};

}  // namespace dimtarget
