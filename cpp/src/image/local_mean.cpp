#include "image/local_mean.hpp"

#include <cmath>
#include <numeric>

#include "dimtarget/correlate.hpp"

namespace dimtarget {
namespace {

Image smooth(const Image& image, const Image& weights, Shape shape, Threads threads) {
  Image kernel(std::move(shape));
  const float total = std::accumulate(weights.begin(), weights.end(), 0.0f);
  std::ranges::transform(weights, kernel.begin(), [&](float weight) { return weight / total; });
  return filters::correlate(image, kernel, threads);
}

}  // namespace

Image local_mean(const Image& image, const Image& down, const Image& across, Threads threads) {
  const auto blur = [&](const Image& values) {
    Image blurred = smooth(values, down, {down.size(), 1}, threads);
    return across.size() == 1 ? std::move(blurred) : smooth(blurred, across, {1, across.size()}, threads);
  };
  const auto missing = [](float value) { return std::isnan(value); };
  if (std::ranges::count_if(image, missing) == 0) return blur(image);
  Image values(image.shape()), present(image.shape());
  for (Index i = 0; i < image.size(); ++i) {
    values[i] = missing(image[i]) ? 0 : image[i];
    present[i] = !missing(image[i]);
  }
  Image mean = blur(values);
  const Image weight = blur(present);
  for (Index i = 0; i < image.size(); ++i) mean[i] = missing(image[i]) ? image[i] : mean[i] / weight[i];
  return mean;
}

Image local_mean(const Image& image, Index side, Threads threads) {
  const Image box({side}, 1);
  return local_mean(image, box, box, threads);
}

}  // namespace dimtarget
