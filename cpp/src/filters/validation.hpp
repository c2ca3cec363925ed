#pragma once

#include "filters/trainer.hpp"

namespace dimtarget::filters {

/// How a model did on samples that it was not fitted to.
struct HeldOut {
  double error = 0;  ///< the mean square
  double cost = 0;
  std::vector<double> by_block{};  ///< sums of squares
};

/// Four-fold cross-validation over blocks of pixels, or over whole images when there are many. Neighbouring
/// pixels share their errors, so folds of single pixels would make chance differences look real.
class BlockValidation {
 public:
  explicit BlockValidation(const Trainer& trainer);

  /// The result after each tree of the design.
  std::vector<HeldOut> stages(const Design& design) const;

  /// The result of predicting the mean.
  HeldOut constant() const;

  /// Keeps the `larger` model if its error is lower than the current one's, significantly and by enough.
  Trial compare(const HeldOut& current, const HeldOut& larger) const;

 private:
  const Trainer& trainer_;
  std::vector<int> block_of_;  // each sample; blocks are dealt to the folds in turn
  int blocks_ = 0;
};

}  // namespace dimtarget::filters
