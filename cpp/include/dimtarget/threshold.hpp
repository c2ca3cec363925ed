#pragma once

#include <memory>
#include <string>

#include "dimtarget/array.hpp"
#include "dimtarget/resumable.hpp"

namespace dimtarget {

/// A pixel raises an alarm if its statistic reaches its level.
struct Decision {
  Image level;    ///< infinite at ignored pixels, and where nothing gives a scale
  Image degrees;  ///< of freedom of the Student tail that gives the levels of other rates; infinite if normal
  double pfa = 0;

  /// -log10 of the smallest rate that would report `value` at this pixel. It is finite and not negative.
  double score(double value, Index row, Index col) const;
};

/// Turns a detection statistic, which averages 0 without a target, into levels.
class Threshold {
 public:
  virtual ~Threshold() = default;

  /// `pfa` is per pixel, above 0 and below 0.5. Pixels that are not finite are ignored and teach nothing.
  /// The statistic's deviation is taken to be at least `floor`: give that of the frame's rounding.
  Decision decide(const Image& statistic, double pfa, double floor = 0, Threads threads = {});

  virtual std::unique_ptr<Threshold> clone() const = 0;

  /// What it has learnt from the frames so far, for a Detector that is saved. One that learns overrides both.
  virtual std::string learnt() const { return {}; }
  virtual void relearn(std::string_view /*learnt*/) {}

 private:
  /// The arguments are checked, and each level starts infinite with a normal tail.
  virtual void fill(Decision& decision, const Image& statistic, double floor, Threads threads) = 0;
};

namespace thresholds {

/// `Decision::score` for one pixel's level and degrees.
double score(double value, double level, double degrees, double pfa);

// `memory`, from 0 to below 1, is the weight that a frame keeps when the next one comes.

struct GaussianOptions {
  std::optional<double> deviation{};  ///< of the statistic; by default measured
  bool robust = true;                 ///< measure it by the median magnitude, not the root mean square
  double memory = 0.5;
  double measured = 0;  ///< learnt
};

/// One level for the whole frame.
class Gaussian : public Resumable<Threshold, Gaussian, GaussianOptions> {
 public:
  explicit Gaussian(Options options = {});

 private:
  void fill(Decision& decision, const Image& statistic, double floor, Threads threads) override;
};

/// A fitted tail needs targets to cover well under 0.2% of the pixels. With under 5000 pixels it is
/// Student's.
enum class Tail { fitted, student };

struct WindowedOptions {
  int window = 21;
  int hole = 5;  ///< must cover a target's response
  Tail tail = Tail::fitted;
  double memory = 0.5;
  std::vector<double> quantiles{};  ///< learnt: the 0.9 and 0.998 quantiles of the scaled magnitude
};

/// Scales the level by the root mean square in a square ring around each pixel.
class Windowed : public Resumable<Threshold, Windowed, WindowedOptions> {
 public:
  explicit Windowed(Options options = {});

 private:
  void fill(Decision& decision, const Image& statistic, double floor, Threads threads) override;
};

// The loops scan in raster order and force the alarms to the asked rate, targets included.

struct OneLoopOptions {
  double step = 0.02;
  std::optional<double> unit{};   ///< of the step and the level; by default the first frame's deviation
  std::optional<double> level{};  ///< learnt; by default it starts at the normal quantile
};

/// level += step (alarm - pfa)
class OneLoop : public Resumable<Threshold, OneLoop, OneLoopOptions> {
 public:
  explicit OneLoop(Options options = {});

 private:
  void fill(Decision& decision, const Image& statistic, double floor, Threads threads) override;
};

struct TwoLoopOptions {
  double step = 0.05;
  double median_step = 0.02;
  bool magnitude = true;           ///< without it the median is that of the statistic, 0, and the loops fail
  std::optional<double> unit{};    ///< of the median and its step; by default the first frame's deviation
  std::optional<double> median{};  ///< learnt; by default it starts as for normal data ...
  std::optional<double> factor{};  ///< ... and so does this
};

/// The level is a slow factor, which holds the rate, times a fast running median of the magnitude.
class TwoLoop : public Resumable<Threshold, TwoLoop, TwoLoopOptions> {
 public:
  explicit TwoLoop(Options options = {});

 private:
  void fill(Decision& decision, const Image& statistic, double floor, Threads threads) override;
};

}  // namespace thresholds
}  // namespace dimtarget
