#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dimtarget/image.hpp"

namespace dimtarget::filters {

/// A list of local features. Images are mirrored at their borders, without repeating the edge pixel.
enum class Bank {
  centred,  ///< box means and their differences within 9x9, centred on the pixel
  haar,     ///< the Haar coefficients of an 8x8 window, which has the pixel at (3, 3)
  ring,     ///< the 40 pixels of a 7x7 window outside its central 3x3, minus their mean
};

std::vector<std::string> feature_names(Bank bank);

struct FeatureSet {
  Bank bank = Bank::centred;
  std::vector<int> indices{};  ///< into feature_names(bank); if empty, the bank's usual features
};

/// The features of every pixel, as (feature, row, col). They are NaN where the pixel is not finite.
Array<float> features(const ImageView& image, const FeatureSet& set = {}, Threads threads = {});

struct Samples;

/// Pixels to learn from. Past its capacity it keeps an even random sample, so its memory is bounded.
class Examples {
 public:
  static constexpr Index kDefaultCapacity = Index{1} << 18;

  explicit Examples(const FeatureSet& candidates = {}, Index capacity = kDefaultCapacity);
  Examples(Examples&&) noexcept;
  Examples& operator=(Examples&&) noexcept;
  ~Examples();

  /// Takes each pixel at which `wanted`, and the bank's whole window in `input`, are finite.
  void add(const ImageView& input, const ImageView& wanted);

  const Samples& samples() const { return *samples_; }

 private:
  std::unique_ptr<Samples> samples_;
};

}  // namespace dimtarget::filters
