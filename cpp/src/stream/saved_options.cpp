#include "stream/saved_options.hpp"

#include "dimtarget/groups/track_classifier.hpp"
#include "dimtarget/verifier.hpp"

namespace dimtarget {
namespace {

template <class Enum>
void pass_choice(model::Archive& archive, Enum& value, Enum last) {
  archive(value);
  model::expect(value <= last, "an option has no such value");
}

/// As the content of its own file, which is empty for none.
template <class Model>
void pass_model(model::Archive& archive, std::shared_ptr<Model>& model) {
  std::string bytes = model ? model->to_bytes() : "";
  archive(bytes);
  if (archive.is_reading() && !bytes.empty()) model = std::make_shared<Model>(Model::from_bytes(bytes));
}

template <class Stage, class Choice, class Named>
void pass_stage(model::Archive& archive, Choice& choice, Named last, const Choice& given,
                std::string_view name) {
  bool is_object = std::holds_alternative<std::shared_ptr<Stage>>(choice);
  Named named = std::holds_alternative<Named>(choice) ? std::get<Named>(choice) : Named{};
  archive(is_object);
  pass_choice(archive, named, last);
  if (!archive.is_reading()) return;
  const bool is_given = std::holds_alternative<std::shared_ptr<Stage>>(given);
  require(!is_object || is_given, "the detector was saved with a ", name, " object, so give one like it");
  require(is_object || !is_given, "the detector was saved without a ", name, " object");
  choice = is_object ? given : Choice(named);
}

}  // namespace

void archive_options(model::Archive& archive, Options& options, const Options& stages) {
  archive(options.pfa, options.false_per_frame, options.alarms_per_hour, options.sizes, options.pattern,
          options.spectrum, options.adapt_weights, options.moving_only, options.threads);
  pass_choice(archive, options.polarity, Polarity::both);
  pass_choice(archive, options.camera, Camera::fixed);
  pass_stage<Predictor>(archive, options.predictor, Prediction::smooth, stages.predictor, "predictor");
  pass_stage<Threshold>(archive, options.threshold, Background::clutter, stages.threshold, "threshold");
  const auto* fitted = std::get_if<Calibration>(&options.threshold);
  auto calibration = fitted ? std::make_shared<Calibration>(*fitted) : nullptr;
  pass_model(archive, calibration);
  if (calibration) options.threshold = *calibration;
  pass_model(archive, options.verifier);
  pass_model(archive, options.classifier);
}

}  // namespace dimtarget
