#include "filters/growth.hpp"
#include "filters/model.hpp"

namespace dimtarget::filters {
namespace {

/// A design, at the best point of its curve of held-out errors.
struct Candidate {
  Design design;
  std::vector<Trial> curve{};
  Index best = 0;
  HeldOut result{};

  /// Returns whether the new point is the best so far.
  bool add(int step, const HeldOut& point) {
    curve.push_back({step, point.error, point.cost});
    if (curve.size() > 1 && point.error >= result.error) return false;
    best = std::ssize(curve) - 1;
    result = point;
    return true;
  }
};

Design largest_design(const Trainer& trainer, const std::vector<int>& chosen) {
  return trainer.design(chosen, trainer.affordable_trees(chosen));
}

Candidate try_depths(const BlockValidation& validation, Design design) {
  Candidate single{design};
  const int deepest = std::min(design.options.grow.max_depth, design.options.grow.leaves - 1);
  for (const int depth : {0, 1, 2, 4, 6, 8, trees::kMaxLeaves}) {
    design.options.grow.max_depth = std::min(depth, deepest);
    if (single.add(design.options.grow.max_depth, validation.stages(design).front())) single.design = design;
    if (depth >= deepest) break;
  }
  return single;
}

std::optional<Candidate> try_boosting(const BlockValidation& validation, const Design& design) {
  if (!design.options.boosted) return {};
  Candidate boosted{design};
  for (const HeldOut& result : validation.stages(design)) boosted.add(std::ssize(boosted.curve), result);
  boosted.design.options.trees = boosted.best;
  return boosted;
}

/// Grows the features, and then returns whichever of one tree and boosted trees validates better.
Design validated_design(const Trainer& trainer, const LearnOptions& options, Report& report) {
  const BlockValidation validation(trainer);
  const Growth all = take_affordable(trainer);
  const bool by_blocks = options.stopping == Stopping::blocks;
  const Growth growth = trainer.samples().set.bank == Bank::ring ? all
                        : by_blocks                              ? grow_by_blocks(trainer, validation)
                                                                 : grow_by_intervals(trainer);
  Candidate single = try_depths(validation, trainer.design(growth.chosen, 1));
  std::optional<Candidate> boosted = try_boosting(validation, largest_design(trainer, growth.chosen));
  // Boosting can draw on features that are too weak to help one tree, so those get a second test together.
  if (boosted && by_blocks && all.chosen.size() > growth.chosen.size()) {
    const std::optional<Candidate> full = try_boosting(validation, largest_design(trainer, all.chosen));
    report.restored = full && validation.compare(boosted->result, full->result).kept;
    if (report.restored) boosted = full;
  }

  Candidate& winner =
      boosted && (options.trees || boosted->result.error < single.result.error) ? *boosted : single;
  winner.curve[winner.best].kept = true;
  report.error = winner.result.error;
  report.features = growth.trials;
  report.depths = single.curve;
  if (boosted) report.stages = boosted->curve;
  return winner.design;
}

}  // namespace

Learned learn(const Examples& examples, const LearnOptions& options) {
  return learn_from(examples.samples(), options);
}

Learned learn_from(const Samples& samples, const LearnOptions& options) {
  const Trainer trainer(samples, options);
  Report report{.samples = samples.size()};
  const Design design = options.stopping == Stopping::none
                            ? largest_design(trainer, take_affordable(trainer).chosen)
                            : validated_design(trainer, options, report);
  LearnedFilter filter({trainer.set_of(design.chosen), trainer.fit(design, trees::all_rows(samples.size()))});
  return {std::move(filter), std::move(report)};
}

}  // namespace dimtarget::filters
