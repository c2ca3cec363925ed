#include "detect/calibration.hpp"

#include <cmath>
#include <numeric>
#include <sstream>

#include "detect/rates.hpp"
#include "dimtarget/detect.hpp"
#include "dimtarget/verifier.hpp"
#include "model/format.hpp"

namespace dimtarget {
namespace {

constexpr double kLoosestRate = 3e-3;
constexpr Index kFewestPeaks = 4;  // that one point of the curve may rest on

/// The options that change which false peaks there are.
std::string settings_of(const Options& options) {
  constexpr const char* kPolarities[] = {"bright", "dark", "both"};
  std::ostringstream text;
  text << "polarity " << kPolarities[static_cast<int>(options.polarity)];
  if (options.is_smooth()) text << ", smooth predictor";
  if (!std::holds_alternative<Prediction>(options.predictor)) text << ", a predictor object";
  if (!options.spectrum.empty()) text << ", a spectrum";
  if (options.verifier) text << ", verifier " << std::hex << options.verifier->checksum() << std::dec;
  for (const double size : options.sizes) text << ", size " << size;
  if (const Image& pattern = options.pattern; !pattern.empty()) {
    text << ", " << pattern.rows() << " x " << pattern.cols() << " template of sum "
         << std::accumulate(pattern.begin(), pattern.end(), 0.0);
  }
  return text.str();
}

bool rises(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double x) { return std::isfinite(x); }) &&
         std::ranges::adjacent_find(values, std::greater_equal{}) == values.end();
}

bool is_rising(const Calibration& curve) {
  const auto& [own, truth, settings] = curve;
  return own.size() >= 2 && own.size() == truth.size() && rises(own) && rises(truth);
}

}  // namespace

Calibration Calibration::from_bytes(std::string_view bytes) {
  model::Reader reader(bytes, "calibration");
  Calibration curve{reader.get_list<double>(), reader.get_list<double>(), {}};
  for (const char letter : reader.get_list<char>()) curve.settings += letter;
  reader.finish();
  model::expect(is_rising(curve), "its curve does not rise");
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
  require(is_rising(calibration), "the calibration is not a rising curve");
  require(settings == settings_of(options), "the calibration was fitted with ", settings,
          ", but is used with ", settings_of(options));
}

double least_own_score(const Options& options) {
  const double score = -std::log10(options.pfa);
  const auto* curve = std::get_if<Calibration>(&options.threshold);
  return curve ? std::exp(interpolate(curve->true_scores, curve->log_own_scores, score)) : score;
}

double reported_score(const Options& options, double own_score) {
  const auto* curve = std::get_if<Calibration>(&options.threshold);
  return curve ? interpolate(curve->log_own_scores, curve->true_scores, std::log(own_score)) : own_score;
}

Calibrator::Calibrator(Options options) : options_(std::move(options)) {
  options_.pfa = kLoosestRate;
  options_.threshold = Background::automatic;
  options_.check();
}

void Calibrator::add(const Frame& frame) {
  const Result result = detect(frame, options_);
  pixels_ += result.summary.valid_pixels;
  for (const Detection& row : result.detections) scores_.push_back(row.score);
}

Calibration Calibrator::fit() const {
  std::vector<float> scores = scores_;
  std::ranges::sort(scores, std::greater{});
  Calibration curve{.log_own_scores = {}, .true_scores = {}, .settings = settings_of(options_)};
  auto& [own, truth, settings] = curve;
  for (Index rank = kFewestPeaks; rank <= std::ssize(scores); rank *= 3) {
    const double log_score = std::log(scores[rank - 1]);
    if (!own.empty() && log_score >= own.front()) continue;
    own.insert(own.begin(), log_score);
    truth.insert(truth.begin(), std::log10(pixels_ / rank));
  }
  require(own.size() >= 3, "the frames hold too few false peaks to fit a curve (", scores.size(), " in ",
          pixels_, " valid pixels): give more or larger frames");
  // The last stretch rests on few peaks, so the curve goes on along a longer chord.
  const std::size_t from = own.size() - std::min<std::size_t>(own.size(), 4);
  own.push_back(2 * own.back() - own[from]);
  truth.push_back(2 * truth.back() - truth[from]);
  return curve;
}

}  // namespace dimtarget
