#include "groups/histories.hpp"
#include "groups/track_model.hpp"
#include "model/format.hpp"

namespace dimtarget::groups {
namespace {

constexpr std::string_view kKind = "track classifier";

// The pieces of a track share its range and background. With this correlation between their errors, n pieces
// are worth n / (1 + (n - 1) correlation) independent ones.
constexpr double kPieceCorrelation = 0.5;

// Far beyond any trained score. It keeps the sums of a damaged file's trees finite.
constexpr float kLargestScore = 1e4;

std::vector<std::string> read_classes(model::Reader& reader) {
  std::vector<std::string> classes(reader.get_count(2, kMaxTrackClasses, "the number of classes"));
  for (std::string& name : classes) {
    name.resize(reader.get_count(1, kMaxNameBytes, "the length of a class's name"));
    for (char& byte : name) byte = reader.get<char>();
  }
  model::expect(std::ranges::adjacent_find(classes, std::greater_equal()) == classes.end(),
                "its classes are not in order");
  return classes;
}

Array<Index> read_confusion(model::Reader& reader, Index classes) {
  Array<Index> confusion({classes, classes});
  for (Index& count : confusion) count = reader.get<std::uint32_t>();
  return confusion;
}

std::vector<double> read_prior(model::Reader& reader, Index classes) {
  std::vector<double> prior(classes);
  for (double& share : prior) share = reader.get<double>();
  model::expect(std::ranges::min(prior) > 0 && std::abs(sum(prior) - 1) < 1e-9,
                "its prior is not a set of shares");
  return prior;
}

}  // namespace

void pool_pieces(const trees::Classifier& trees, const Array<float>& pieces, Row log_likelihood) {
  std::ranges::fill(log_likelihood, 0);
  const Row scored = log_likelihood.last(trees.outputs());  // of two classes, the first scores 0
  const double worth = 1 / (1 + (pieces.rows() - 1) * kPieceCorrelation);
  for (Index i = 0; i < pieces.rows(); ++i) {
    for (int k = 0; k < trees.outputs(); ++k) {
      scored[k] += worth * std::clamp(trees.score(pieces.row(i), k), -kLargestScore, kLargestScore);
    }
  }
}

TrackClassifier::TrackClassifier(Model model) : model_(std::make_shared<const Model>(std::move(model))) {}

const std::vector<std::string>& TrackClassifier::classes() const { return model_->classes; }
const Array<Index>& TrackClassifier::confusion() const { return model_->confusion; }
std::optional<double> TrackClassifier::concentration() const { return model_->concentration; }
const LinkOptions& TrackClassifier::links() const { return model_->links; }

Evidence TrackClassifier::evidence(std::span<const Detection> rows) const {
  const std::vector<Array<float>> tracks = piece_features(histories_of(rows));
  Array<double> logs({std::ssize(tracks), std::ssize(classes())});
  for (Index t = 0; t < std::ssize(tracks); ++t) pool_pieces(model_->trees, tracks[t], row_of(logs, t));
  return {tempered(std::move(logs), model_->temperature), model_->prior};
}

std::string TrackClassifier::to_bytes() const {
  model::Writer writer;
  writer.put<std::uint32_t>(classes().size());
  for (const std::string& name : classes()) writer.put_list<char>(name);
  for (const Index count : confusion()) writer.put<std::uint32_t>(count);
  for (const double share : model_->prior) writer.put<double>(share);
  for (const double value :
       {model_->temperature, concentration().value_or(0), links().distance, links().speed}) {
    writer.put<double>(value);
  }
  model_->trees.write(writer);
  return writer.seal(kKind);
}

TrackClassifier TrackClassifier::from_bytes(std::string_view bytes) {
  model::Reader reader(bytes, kKind);
  Model model{read_classes(reader), {}};
  const Index classes = std::ssize(model.classes);
  model.confusion = read_confusion(reader, classes);
  model.prior = read_prior(reader, classes);
  model.temperature = reader.get<double>();
  model::expect(model.temperature >= 0x1p-6, "its temperature is too low");
  const auto concentration = reader.get<double>();
  model::expect(concentration >= 0, "its concentration is negative");
  if (concentration > 0) model.concentration = concentration;
  model.links = {reader.get<double>(), reader.get<double>()};
  model::expect(model.links.distance > 0 && model.links.speed > 0, "its distance or speed is not positive");
  model.trees = trees::Classifier::read(reader);
  model::expect(model.trees.features() == std::ssize(track_feature_names()) &&
                    model.trees.outputs() == (classes == 2 ? 1 : classes),
                "its trees do not fit its features and classes");
  reader.finish();
  return TrackClassifier(std::move(model));
}

}  // namespace dimtarget::groups
