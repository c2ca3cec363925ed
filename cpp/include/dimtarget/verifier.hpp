#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "dimtarget/detect.hpp"
#include "dimtarget/model.hpp"

namespace dimtarget {

/// Boosted trees that rescore the detector's peaks in clutter. Put one in Options::verifier.
class Verifier {
 public:
  struct Model;

  explicit Verifier(std::shared_ptr<const Model> model);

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
  std::shared_ptr<Verifier> start{};  ///< a verifier to refine; if null, the detector's own scores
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
  double pd_before = 0;  ///< in percent, at kFalsePerFrame, with no verifier
  double pd_after = 0;
  double pd_limit = 0;  ///< the percentage of targets at which the detector has a peak to rescore
};

struct TrainedVerifier {
  Verifier verifier;
  VerifierReport report;
};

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
