#include "groups/track_model.hpp"
#include "model/format.hpp"

namespace dimtarget::groups {
namespace {

constexpr std::string_view kKind = "track classifier";

// A file of version 1 starts with its number of classes. Later ones start with this, and then their version.
constexpr std::uint32_t kVersionFollows = 0;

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

FeatureVersion read_version(model::Reader& reader) {
  if (model::Reader(reader).get<std::uint32_t>() != kVersionFollows) return FeatureVersion::v1;
  reader.get<std::uint32_t>();
  const auto version = reader.get<std::uint32_t>();
  require(version == 2, "the track classifier is of version ", version, ", and this dimtarget reads 1 and 2");
  return FeatureVersion::v2;
}

trees::Classifier read_trees(model::Reader& reader, const TrackClassifier::Model& model) {
  trees::Classifier trees = trees::Classifier::read(reader);
  const Index classes = std::ssize(model.classes);
  model::expect(
      trees.features() == feature_count(model.version) && trees.outputs() == (classes == 2 ? 1 : classes),
      "its trees do not fit its features and classes");
  return trees;
}

/// What version 2 has in place of one set of trees. A file holds no infinity, so 0 is "no limit to novelty".
void write_pieces(model::Writer& writer, const TrackClassifier::Model& model) {
  writer.put<std::uint32_t>(model.needs_extents);
  const auto [least_probability, most_novelty] = model.unknown;
  for (const double value : {model.blend.gaussians, model.blend.trees, model.usual_distance,
                             least_probability, most_novelty < kInfinity ? most_novelty : 0}) {
    writer.put<double>(value);
  }
  writer.put<std::uint32_t>(model.pieces.size());
  for (const PieceModel& piece : model.pieces) {
    if (piece.gaussians) piece.gaussians->write(writer);
    if (piece.trees) piece.trees->write(writer);
  }
}

void read_pieces(model::Reader& reader, TrackClassifier::Model& model) {
  model.needs_extents = reader.get_count(0, 1, "the mark for extents");
  model.blend = {reader.get<double>(), reader.get<double>()};
  for (const double weight : {model.blend.gaussians, model.blend.trees})
    model::expect(weight >= 0 && weight <= 64, "the weight of its Gaussians or trees is outside 0 to 64");
  model.usual_distance = reader.get<double>();
  model::expect(model.usual_distance >= 1, "its usual distance is below 1");
  model.unknown = {reader.get<double>(), reader.get<double>()};
  if (model.unknown.most_novelty == 0) model.unknown.most_novelty = kInfinity;
  check(model.unknown);
  const Index lengths = reader.get_count(1, std::ssize(kPieceLengths), "the number of piece lengths");
  for (const Index rows : std::span(kPieceLengths).first(lengths)) {
    model.pieces.push_back(
        {rows, Discriminant::read(reader, feature_count(model.version), std::ssize(model.classes))});
    if (model.blend.trees > 0) model.pieces.back().trees = read_trees(reader, model);
  }
}

}  // namespace

TrackClassifier::TrackClassifier(Model model) : model_(std::make_shared<const Model>(std::move(model))) {}

const std::vector<std::string>& TrackClassifier::classes() const { return model_->classes; }
const Array<Index>& TrackClassifier::confusion() const { return model_->confusion; }
std::optional<double> TrackClassifier::concentration() const { return model_->concentration; }
const LinkOptions& TrackClassifier::links() const { return model_->links; }
const UnknownRule& TrackClassifier::unknown() const { return model_->unknown; }

Evidence TrackClassifier::evidence(std::span<const Detection> rows) const {
  return model_->evidence(model_->pool_tracks(rows));
}

std::string TrackClassifier::to_bytes() const {
  model::Writer writer;
  if (model_->version != FeatureVersion::v1) {
    writer.put<std::uint32_t>(kVersionFollows);
    writer.put<std::uint32_t>(static_cast<std::uint32_t>(model_->version));
  }
  writer.put<std::uint32_t>(classes().size());
  for (const std::string& name : classes()) writer.put_list<char>(name);
  for (const Index count : confusion()) writer.put<std::uint32_t>(count);
  for (const double share : model_->prior) writer.put<double>(share);
  for (const double value :
       {model_->temperature, concentration().value_or(0), links().distance, links().speed}) {
    writer.put<double>(value);
  }
  if (model_->version != FeatureVersion::v1) {
    write_pieces(writer, *model_);
  } else if (const auto& trees = model_->pieces.front().trees) {
    trees->write(writer);
  }
  return writer.seal(kKind);
}

TrackClassifier TrackClassifier::from_bytes(std::string_view bytes) {
  model::Reader reader(bytes, kKind);
  const FeatureVersion version = read_version(reader);
  Model model{.classes = read_classes(reader), .confusion = {}, .version = version};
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
  if (version == FeatureVersion::v1) {
    model.unknown = {.least_probability = 0, .most_novelty = kInfinity};
    model.pieces = {{.trees = read_trees(reader, model)}};
  } else {
    read_pieces(reader, model);
  }
  reader.finish();
  return TrackClassifier(std::move(model));
}

}  // namespace dimtarget::groups
