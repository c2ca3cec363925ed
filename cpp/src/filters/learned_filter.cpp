#include "filters/model.hpp"
#include "filters/tile.hpp"
#include "trees/regression.hpp"

namespace dimtarget::filters {
namespace {

constexpr std::string_view kKind = "filter";

}  // namespace

LearnedFilter::LearnedFilter(Model model) : model_(std::make_shared<const Model>(std::move(model))) {}

Image LearnedFilter::operator()(const ImageView& image, Threads threads) const {
  return predict(image, model_->set, threads, [&](FeatureTile& tile) {
    constexpr Index kPiece = 256;  // samples that stay in the first-level cache from tree to tree
    for (Index first = 0; first < tile.size(); first += kPiece) {
      for (const trees::Tree& tree : model_->forest) {
        tree.add_to(tile.base(), tile.variables(), tile.features(), first,
                    std::min(first + kPiece, tile.size()));
      }
    }
  });
}

const FeatureSet& LearnedFilter::features() const { return model_->set; }

std::vector<int> LearnedFilter::leaves() const {
  std::vector<int> counts(model_->forest.size());
  std::ranges::transform(model_->forest, counts.begin(), &trees::Tree::leaves);
  return counts;
}

double LearnedFilter::cost() const { return cost_of(model_->set) + trees::operations(model_->forest); }

std::string LearnedFilter::to_bytes() const { return model_->to_bytes(kKind); }

LearnedFilter LearnedFilter::from_bytes(std::string_view bytes) {
  return LearnedFilter(Model::from_bytes(bytes, kKind));
}

std::string LearnedFilter::Model::to_bytes(std::string_view kind) const {
  model::Writer writer;
  writer.put<std::uint32_t>(static_cast<int>(set.bank));
  writer.put_list<std::int32_t>(set.indices);
  trees::write_forest(writer, forest);
  return writer.seal(kind);
}

LearnedFilter::Model LearnedFilter::Model::from_bytes(std::string_view bytes, std::string_view kind) {
  model::Reader reader(bytes, kind);
  const auto bank = static_cast<Bank>(reader.get_count(0, static_cast<int>(Bank::ring), "the feature bank"));
  const FeatureSet set = checked({bank, reader.get_list<std::int32_t>()});
  const Channels layout(set);
  trees::Forest forest = trees::read_forest(reader, layout.variables, layout.features);
  reader.finish();
  return {set, std::move(forest)};
}

}  // namespace dimtarget::filters
