#pragma once

#include <memory>

#include "dimtarget/detect.hpp"
#include "dimtarget/groups/track_classifier.hpp"

namespace dimtarget {

class Stream;

/// Finds and tracks targets in a stream of frames, with no delay and in bounded memory.
/// One thread at a time may use a detector.
class Detector {
 public:
  explicit Detector(Options options = {});
  Detector(Detector&&) noexcept;
  Detector& operator=(Detector&&) noexcept;
  ~Detector();

  /// Searches the next frame. `time`, in any unit, keeps velocities right when frames are dropped; give it
  /// for every frame or for none. A frame that is refused, by std::invalid_argument, leaves the detector as
  /// it was. After std::bad_alloc the scene and the tracks start again.
  Result push(const Frame& frame, std::optional<double> time = {});

  /// The live tracks, coasting ones included, with their predicted positions.
  std::vector<Track> tracks() const;

  /// With Options::alarms_per_hour: the tracks that the last frame confirmed. Each comes once.
  std::vector<Track> alarms() const;

  /// The confirmed tracks that were given up at the last frame, where they were last seen.
  std::vector<Track> ended() const;

  /// With Options::classifier: the class so far of a track that is live or has just ended.
  groups::Verdict verdict(std::int64_t track) const;

  const Options& options() const;

  /// From the next frame on, in place of Options::pfa and Options::false_per_frame.
  void set_pfa(double pfa);

  /// The options and all that it remembers. The detector made from them carries on with the same rows.
  /// model::read_file reads a file of them, given model::kMaxStateBytes.
  std::string to_bytes() const;

  /// If the saved options had a Predictor or a Threshold object, `stages` must have one like it. Its copy is
  /// given what the saved one had learnt. No other field of `stages` counts.
  static Detector from_bytes(std::string_view bytes, const Options& stages = {});

  /// Anything that the caller wants saved with it.
  std::string note;

 private:
  std::unique_ptr<Stream> stream_;
};

}  // namespace dimtarget
