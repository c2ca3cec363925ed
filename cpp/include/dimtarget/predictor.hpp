#pragma once

#include <memory>
#include <string>

#include "dimtarget/array.hpp"

namespace dimtarget {

/// Predicts the clutter at each pixel from other pixels. What is left over holds the targets.
class Predictor {
 public:
  virtual ~Predictor() = default;

  /// The frame minus its prediction, in the frame's units. The frame is finite: the detector fills in
  /// ignored pixels first. An adaptive predictor carries what it learns on to the next frame.
  virtual Image residual(const Image& frame, Threads threads) = 0;

  /// A copy with its own state. Detectors work on copies, so threads can share one predictor.
  virtual std::unique_ptr<Predictor> clone() const = 0;

  /// What it has learnt from the frames so far, for a Detector that is saved. One that learns overrides both.
  virtual std::string learnt() const { return {}; }
  virtual void relearn(std::string_view /*learnt*/) {}
};

}  // namespace dimtarget
