#include "detect/calibration.hpp"

#include <cmath>
#include <numeric>
#include <sstream>

#include "dimtarget/detect.hpp"
#include "dimtarget/verifier.hpp"
#include "model/format.hpp"
#include "score/rate_curve.hpp"

namespace dimtarget {
namespace {

constexpr double kLoosestRate = 3e-3;

/// Tells the scores of one release from another's.
std::string scores_name() {
  std::ostringstream text;
  text << ", scores " << std::hex << Verifier::shipped().checksum();
  return text.str();
}

/// The options that change which false peaks there are.
std::string settings_of(const Options& options) {
  constexpr const char* kPolarities[] = {"bright", "dark", "both"};
  std::ostringstream text;
  text << "polarity " << kPolarities[static_cast<int>(options.polarity)];
  if (options.is_smooth()) text << ", smooth predictor";
  if (!std::holds_alternative<Prediction>(options.predictor)) text << ", a predictor object";
  if (!options.spectrum.empty()) text << ", a spectrum";
  if (options.verifier && options.verifier->checksum() != Verifier::shipped().checksum())
    text << ", verifier " << std::hex << options.verifier->checksum() << std::dec;
  for (const double size : options.sizes) text << ", size " << size;
  if (const Image& pattern = options.pattern; !pattern.empty()) {
    text << ", " << pattern.rows() << " x " << pattern.cols() << " template of sum "
         << std::accumulate(pattern.begin(), pattern.end(), 0.0);
  }
  return text.str();
}

RateCurve curve_of(const Calibration& calibration) {
  return {calibration.log_own_scores, calibration.true_scores};
}

}  // namespace

Calibration Calibration::from_bytes(std::string_view bytes) {
  model::Reader reader(bytes, "calibration");
  Calibration curve{reader.get_list<double>(), reader.get_list<double>(), {}};
  for (const char letter : reader.get_list<char>()) curve.settings += letter;
  reader.finish();
  model::expect(curve_of(curve).rises(), "its curve does not rise");
  model::expect(
      std::ranges::all_of(curve.settings, [](char letter) { return letter >= ' ' && letter <= '~'; }),
      "its settings are not text");
  return curve;
}

std::string Calibration::to_bytes() const {
  model::Writer writer;
  writer.put_list<double>(log_own_scores);
  writer.put_list<double>(true_scores);
  writer.put_list<char>(settings);
  return writer.seal("calibration");
}

void check_calibration(const Calibration& calibration, const Options& options) {
  const std::string& settings = calibration.settings;
  require(curve_of(calibration).rises(), "the calibration is not a rising curve");
  require(settings.ends_with(scores_name()),
          "the calibration was fitted to the scores of another release of dimtarget. Fit it again, with "
          "`dimtarget detect --calibrate PATH` or dimtarget.calibrate");
  require(settings == settings_of(options) + scores_name(), "the calibration was fitted with ",
          settings.substr(0, settings.rfind(',')), ", but is used with ", settings_of(options));
}

double least_own_score(const Options& options, double pfa) {
  const auto* calibration = std::get_if<Calibration>(&options.threshold);
  return calibration ? std::exp(curve_of(*calibration).value_for(-std::log10(pfa))) : -std::log10(pfa);
}

void apply_calibration(const Options& options, std::vector<Detection>& rows) {
  const auto* calibration = std::get_if<Calibration>(&options.threshold);
  if (!calibration) return;
  const RateCurve curve = curve_of(*calibration);
  for (Detection& row : rows) row.score = curve.score_at(std::log(row.score));
}

Calibrator::Calibrator(Options options) : options_(std::move(options)) {
  options_.pfa = kLoosestRate;
  options_.false_per_frame = {};
  options_.threshold = Background::automatic;
  options_.check();
}

void Calibrator::add(const Frame& frame) {
  const Result result = detect(frame, options_);
  pixels_ += result.summary.valid_pixels;
  for (const Detection& row : result.detections) scores_.push_back(row.score);
}

Calibration Calibrator::fit() const {
  std::vector<RateCurve::FalsePeak> peaks(scores_.size());
  std::ranges::transform(scores_, peaks.begin(),
                         [](float score) { return RateCurve::FalsePeak{std::log(score)}; });
  auto [own, truth] = RateCurve::fit(std::move(peaks), pixels_, 3, HUGE_VAL);
  require(own.size() >= 3, "the frames hold too few false peaks to fit a curve (", scores_.size(), " in ",
          pixels_, " valid pixels): give more or larger frames");
  // The last stretch rests on few peaks, so the curve goes on along a longer chord.
  const std::size_t from = own.size() - std::min<std::size_t>(own.size(), 4);
  own.push_back(2 * own.back() - own[from]);
  truth.push_back(2 * truth.back() - truth[from]);
  return {own, truth, settings_of(options_) + scores_name()};
}

}  // namespace dimtarget
