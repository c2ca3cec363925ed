#include <doctest/doctest.h>

#include <cstring>
#include <fstream>
#include <functional>
#include <random>

#include "dimtarget/correlate.hpp"
#include "dimtarget/learned_predictors.hpp"
#include "dimtarget/verifier.hpp"
#include "sized_flock.hpp"
#include "trees/classifier.hpp"

using namespace dimtarget;
using namespace dimtarget::filters;

namespace {

Image noise(Index rows, Index cols) {
  std::mt19937 random(rows);
  Image image({rows, cols});
  for (float& value : image) value = random() % 256;
  return image;
}

Examples examples_of(const FeatureSet& set, const Image& input, const Image& wanted) {
  Examples examples(set);
  examples.add(input, wanted);
  return examples;
}

/// A sound file, and a function that reads one of its kind and uses the model.
struct Seed {
  std::string bytes;
  std::function<void(std::string_view)> use;
};

Seed classifier_seed() {
  const Image features = noise(90, 3);
  std::vector<int> labels(90);
  for (int i = 0; i < 90; ++i) labels[i] = features(i, 1) / 86;
  model::Writer writer;
  trees::Classifier::train({features, labels}, {.rounds = 2}).write(writer);
  return {writer.seal("classifier"), [](std::string_view bytes) {
            model::Reader reader(bytes, "classifier");
            const auto classifier = trees::Classifier::read(reader);
            const Image rows = noise(2, classifier.features());
            REQUIRE(classifier.scores(rows).rows() == 2);
            classifier.score(rows.data());
          }};
}

Seed track_classifier_seed() {
  static const groups::LabelledClip clip = sized_flock({2, 2, 4, 4});
  return {groups::TrackClassifier::train({&clip, 1}).to_bytes(), [](std::string_view bytes) {
            const auto found = classify_tracks(clip.rows, groups::TrackClassifier::from_bytes(bytes));
            for (const double probability : found.probability) REQUIRE(probability > 0);
          }};
}

Seed verifier_seed() {
  static const Image frame = [] {
    Image uneven = noise(48, 48);
    for (Index i = 0; i < 32 * 48; ++i) uneven[i] /= 32;
    for (int i = 0; i < 6; ++i) uneven(8 + 12 * (i % 2), 5 + 7 * i) += 20 + 6 * i;
    return uneven;
  }();
  VerifierTrainer trainer({.trees = 2, .leaves = 3});
  const TruthBox truth[] = {{20, 40, 1, 1}};
  for (int i = 0; i < 12; ++i) trainer.add(frame, truth);
  return {trainer.fit().verifier.to_bytes(), [](std::string_view bytes) {
            const auto verifier = std::make_shared<Verifier>(Verifier::from_bytes(bytes));
            const Result result = detect(ImageView(frame), {.verifier = verifier, .threads = 1});
            for (const Detection& row : result.detections) REQUIRE(std::isfinite(row.score));
          }};
}

std::vector<Seed> seeds() {
  static const Image input = noise(40, 41), small = noise(5, 19);
  Image wanted = input;
  for (float& value : wanted) value = std::abs(value - 128);
  const auto filter = [&](const FeatureSet& set, int trees, int leaves) -> Seed {
    const LearnOptions options{
        .stopping = Stopping::none, .trees = trees, .leaves = leaves, .min_samples = 10};
    return {learn(examples_of(set, input, wanted), options).filter.to_bytes(),
            [](std::string_view bytes) { LearnedFilter::from_bytes(bytes)(small, 1); }};
  };
  const Examples ring = examples_of({Bank::ring}, input, input);
  return {filter({Bank::centred, {0, 1, 4}}, 2, 4),
          filter({Bank::centred, {1}}, 1, 40),
          filter({Bank::haar, {0, 9}}, 1, 10),
          {TreePredictor::train(ring, {.leaves = 2, .min_samples = 50}).to_bytes(),
           [](std::string_view bytes) { TreePredictor::from_bytes(bytes).residual(small, 1); }},
          {RbfPredictor::train(ring, {.units = 5}).to_bytes(),
           [](std::string_view bytes) { RbfPredictor::from_bytes(bytes).residual(small, 1); }},
          {Calibration{{1, 1.5, 2}, {3, 5, 8}, "polarity bright"}.to_bytes(),
           [](std::string_view bytes) { Calibration::from_bytes(bytes); }},
          track_classifier_seed(),
          classifier_seed(),
          verifier_seed()};
}

void mutate(std::string& bytes, std::mt19937& random) {
  constexpr std::array<std::uint32_t, 12> kEdges{
      0, 1, 2, 40, 64, 4097, 16384, 65536, 0x7F7FFFFF, 0x7FC00000, 0x80000000, 0xFFFFFFFF};
  if (bytes.size() < 8) return;
  const std::size_t reach = random() % 2 ? bytes.size() : std::min<std::size_t>(bytes.size(), 128);
  const std::size_t at = random() % reach, word = std::min(at, bytes.size() - 4) / 4 * 4;
  switch (random() % 8) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.erase(word, 4 * (random() % 8));
      break;
    case 2:
      bytes.insert(word, bytes.substr(random() % bytes.size() / 4 * 4, 4 * (random() % 16)));
      break;
    case 3:
    case 4:
      std::memcpy(&bytes[word], &kEdges[random() % kEdges.size()], 4);
      break;
    case 5:
      bytes[word] += random() % 2 ? 1 : -1;
      break;
    default:
      bytes[at] ^= 1 << random() % 8;
  }
}

/// Makes the length and the checksum right again, so that the damage reaches the fields' reader.
void reseal(std::string& bytes) {
  if (bytes.size() < 36) return;
  const std::uint32_t length = bytes.size() - 36;
  std::memcpy(&bytes[12], &length, 4);
  const std::uint32_t checksum = model::crc32(std::string_view(bytes).substr(0, bytes.size() - 4));
  std::memcpy(&bytes[bytes.size() - 4], &checksum, 4);
}

bool is_accepted(const Seed& seed, const std::string& bytes) {
  const std::vector<char> exact(bytes.begin(), bytes.end());  // no slack to hide a read past the end
  try {
    seed.use({exact.data(), exact.size()});
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

TEST_CASE("a filter learns a box mean, and is read back from a file") {
  const Image kernel({5, 5}, 1.0F / 25), input = noise(96, 96), other = noise(33, 47);
  const auto [filter, report] = learn(examples_of({}, input, correlate(input, kernel)), {.budget = 40});
  CHECK(filter.cost() <= 40);
  CHECK(report.samples == 96 * 96);

  const auto path =
      std::filesystem::temp_directory_path() / ("box-" + std::to_string(std::random_device{}()));
  std::ofstream(path, std::ios::binary) << filter.to_bytes();
  const Image result = model::load<LearnedFilter>(path)(other), expected = correlate(other, kernel);
  CHECK_THROWS_WITH(model::load<TreePredictor>(path), "the model is of kind 'filter', not 'tree predictor'");
  std::filesystem::remove(path);
  CHECK_THROWS_WITH(model::load<LearnedFilter>(path), doctest::Contains("cannot open"));
  for (Index i = 0; i < result.size(); ++i) REQUIRE(std::abs(result[i] - expected[i]) < 0.05);
}

// Under sanitizers this also checks every read and write. DIMTARGET_FUZZ_RUNS sets a longer run.
TEST_CASE("a mutated model file is refused, or gives a model that runs") {
  const char* asked = std::getenv("DIMTARGET_FUZZ_RUNS");
  const long runs = asked ? std::stol(asked) : 6000;
  const std::vector<Seed> sound = seeds();
  for (const Seed& seed : sound) REQUIRE(is_accepted(seed, seed.bytes));
  std::mt19937 random(0);
  long accepted = 0;
  for (long run = 0; run < runs; ++run) {
    const Seed& seed = sound[run % sound.size()];
    std::string bytes = seed.bytes;
    for (int edits = 1 + random() % 3; edits > 0; --edits) mutate(bytes, random);
    REQUIRE(is_accepted(seed, bytes) == (bytes == seed.bytes));
    reseal(bytes);
    accepted += is_accepted(seed, bytes);
  }
  CHECK(accepted > runs / 20);  // the mutations do get past the checksum
  CHECK(accepted < runs / 2);
}
