#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "dimtarget/detect.hpp"
#include "dimtarget/model.hpp"

namespace dimtarget {

/// Boosted trees that score the detector's peaks. Put one in Options::verifier.
class Verifier {
 public:
  struct Model;

  explicit Verifier(std::shared_ptr<const Model> model);

  /// The one that is compiled into the library, and used by default.
  static const Verifier& shipped();

  static Verifier from_bytes(std::string_view bytes);
  std::string to_bytes() const;

  /// That of its file, which tells verifiers apart.
  std::uint32_t checksum() const { return checksum_; }

  const Model& model() const { return *model_; }

 private:
  std::shared_ptr<const Model> model_;
  std::uint32_t checksum_;
};

/// A true target. A detection hits it within the box grown by 2 pixels.
struct TruthBox {
  double row, col;  ///< of the centre
  double height, width;
};

struct VerifierOptions {
  std::shared_ptr<Verifier> start{};  ///< a verifier to refine; if null, the peaks' heights alone
  Polarity polarity = Polarity::bright;
  int trees = 200;  ///< in each of three forests
  int leaves = 16;
  Threads threads{};
};

/// Each third of the frames is scored by trees that were grown on the other two.
struct VerifierReport {
  static constexpr double kFalsePerFrame = 0.1;

  Index frames = 0;
  Index targets = 0;
  double pd_before = 0;  ///< in percent, at kFalsePerFrame, with the shipped one
  double pd_after = 0;
  double pd_limit = 0;  ///< the percentage of targets at which the detector has a peak to rescore
};

struct TrainedVerifier {
  Verifier verifier;
  VerifierReport report;
};

/// A peak as one of the detector's filters finds it, before any trees have seen it.
struct Peak {
  double row, col;
  bool is_blob;  ///< of the contrast, and not of the filter that is matched to a point
  int depth;     ///< in the pyramid
  float response, near_clutter, wide_clutter, isolation;
  float over_clutter;  ///< what the four before make together
  float over_noise;    ///< the normal value that is as rare as the response is in the noise
  float noise_share;   ///< from 0 where structure rules to 1 where noise does
  float score;
};

/// The bright peaks whose heights alone score `least_score` or more. The detector's tables are fitted to
/// them. With several frames, they are those of the last one's change from the scene.
std::vector<Peak> find_peaks(const std::vector<ImageView>& frames, double least_score);

/// A path through clutter, as it stands in one frame.
struct PathEnd {
  std::int64_t frame;
  double row, col;
  bool in_change;             ///< or else in the frames themselves
  float height, travel, age;  ///< the terms of its score
};

/// The bright paths of a clip that get a score where structure rules.
std::vector<PathEnd> find_paths(const std::vector<ImageView>& frames);

/// Gathers labelled frames one at a time. It keeps the features of their peaks, and no pixels.
class VerifierTrainer {
 public:
  explicit VerifierTrainer(VerifierOptions options = {});
  VerifierTrainer(VerifierTrainer&&) noexcept;
  VerifierTrainer& operator=(VerifierTrainer&&) noexcept;
  ~VerifierTrainer();

  /// `truth` lists all the image's targets. Values that are not finite are ignored.
  void add(const ImageView& image, std::span<const TruthBox> truth);

  /// An altered copy of the last image. It teaches the trees, each target with the given weight, and is held
  /// out with its original. It has no part in the false-alarm curve or the report.
  void add_variant(const ImageView& image, std::span<const TruthBox> truth, double weight);

  /// Throws if the frames so far hold too few targets or false peaks.
  TrainedVerifier fit() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dimtarget
