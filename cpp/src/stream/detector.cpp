#include "dimtarget/detector.hpp"

#include <cmath>

#include "detect/frame_search.hpp"
#include "image/require.hpp"
#include "stream/alarms.hpp"
#include "track/clip_search.hpp"
#include "track/tracker.hpp"

namespace dimtarget {
namespace {

/// Counts time in frame periods. The period is the first step between frames.
class Clock {
 public:
  void check(std::optional<double> time) const {
    require(frames_ == 0 || time.has_value() == last_.has_value(), "give a time for every frame or for none");
    require(!time || std::isfinite(*time), "time must be finite");
    require(!time || !last_ || *time >= *last_, "time must not go back, as it does from ", last_.value_or(0),
            " to ", time.value_or(0));
  }

  /// Returns the periods since the last frame.
  double advance(std::optional<double> time) {
    const double step = time && last_ ? *time - *last_ : 0;
    last_ = time;
    ++frames_;
    if (step <= 0) return 1;
    if (!period_) period_ = step;
    return std::clamp(step / *period_, 1e-3, 1e6);
  }

  std::int64_t frames() const { return frames_; }
  double period() const { return period_.value_or(1); }

 private:
  std::int64_t frames_ = 0;
  std::optional<double> last_, period_;
};

Shape shape_of(const Frame& frame) {
  return {frame.planes.length, frame.pixels.rows, frame.pixels.cols, frame.bands.length};
}

std::string describe(const Shape& shape) {
  return (shape[0] > 1 ? std::to_string(shape[0]) + " x " : "") + std::to_string(shape[1]) + " x " +
         std::to_string(shape[2]) + (shape[3] > 1 ? " with " + std::to_string(shape[3]) + " bands" : "");
}

}  // namespace

class Detector::Stream {
 public:
  explicit Stream(Options options)
      : search_(std::move(options)), clip_(search_.plan(), search_.options().moving_only) {}

  Result push(const Frame& frame, std::optional<double> time) {
    check_frame(frame, search_.options());
    if (clock_.frames() > 0 && shape_of(frame) != shape_) {
      require(false, "this frame is ", describe(shape_of(frame)), ", but the stream's frames are ",
              describe(shape_));
    }
    require(time || !options().alarms_per_hour, "alarms_per_hour needs the time of each frame, in seconds");
    clock_.check(time);
    if (interrupted_) start_afresh();
    Clock clock = clock_;
    const double elapsed = clock.advance(time);

    const auto main = [&](const Channel& channel, Budget budget) {
      return clip_.run(channel, budget, elapsed);
    };
    Result result;
    try {
      result = search_.run(frame, main, others_);
      for (Detection& row : result.detections) row.frame = clock_.frames();
      if (clip_.last_step().cut) tracker_.clear();
      clip_.mark_moving(tracker_.link(result.detections, clip_.last_step().motion, elapsed,
                                      frame.pixels.rows * frame.pixels.cols,
                                      least_to_confirm(clock, result.summary.valid_pixels)));
      alarms_.update(tracker_.describe(clock.period()));
    } catch (const std::bad_alloc&) {
      interrupted_ = true;
      throw;
    }

    shape_ = shape_of(frame);
    clock_ = clock;
    return result;
  }

  std::vector<Track> tracks() const { return tracker_.describe(clock_.period()); }
  const Alarms& alarms() const { return alarms_; }
  const Options& options() const { return search_.options(); }
  void set_pfa(double pfa) { search_.set_pfa(pfa); }

 private:
  double least_to_confirm(const Clock& clock, Index pixels) const {
    if (!options().alarms_per_hour || clock.frames() < 2) return HUGE_VAL;
    return std::log10(3600 / clock.period() * pixels / *options().alarms_per_hour);
  }

  /// Some stages have seen a frame that others have not, so all go on as after a cut.
  void start_afresh() {
    clip_ = ClipSearch(search_.plan(), search_.options().moving_only);
    others_ = {};
    tracker_.clear();
    interrupted_ = false;
  }

  FrameSearch search_;
  ClipSearch clip_;
  Engine others_;
  Tracker tracker_;
  Alarms alarms_;
  Clock clock_;
  Shape shape_;
  bool interrupted_ = false;
};

Detector::Detector(Options options) : stream_(std::make_unique<Stream>(std::move(options))) {}
Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Result Detector::push(const Frame& frame, std::optional<double> time) { return stream_->push(frame, time); }

std::vector<Track> Detector::tracks() const { return stream_->tracks(); }
std::vector<Track> Detector::alarms() const { return stream_->alarms().raised(); }
std::vector<Track> Detector::ended() const { return stream_->alarms().ended(); }
const Options& Detector::options() const { return stream_->options(); }
void Detector::set_pfa(double pfa) { stream_->set_pfa(pfa); }

}  // namespace dimtarget
