#pragma once

// Random fields with known statistics. Each starts in its stationary state, and a seed gives the same field
// on any number of threads.

#include <cstdint>
#include <memory>
#include <vector>

#include "dimtarget/array.hpp"

namespace dimtarget::fields {

/// One value for each axis, or a single value for all.
using PerAxis = std::vector<double>;

inline constexpr int kMaxMultiplicity = 8;
inline constexpr int kMaxAxes = 32;

/// A separable Gaussian field. With multiplicity 1 its correlation is the product of rho[k]^|lag[k]|.
struct Autoregressive {
  PerAxis rho{0.9};
  int multiplicity = 1;  ///< of the root rho. Above 1 the field is smoother, and rho is no correlation.
  double mean = 0;
  double variance = 1;
  std::uint64_t seed = 0;
};

/// A field whose correlation, mean and gain follow hidden autoregressive fields g of unit variance.
/// The local correlation along axis k is tanh(atanh(rho[k]) + spread[k] g).
struct DoublyStochastic {
  PerAxis rho{0.8};
  PerAxis spread{0.5};
  PerAxis hidden_rho{0.98};  ///< of every hidden field
  double mean = 0;
  double variance = 1;     ///< about the local mean, averaged over the field
  double mean_spread = 0;  ///< the deviation of the local mean
  double gain_spread = 0;  ///< the deviation of the logarithm of the local deviation
  std::uint64_t seed = 0;
};

struct Field {
  Array<float> values;
  Array<float> rho;   ///< the local correlation; its first axis says along which axis
  Array<float> mean;  ///< the local mean; empty if mean_spread is 0
  Array<float> gain;  ///< the local deviation; empty if gain_spread is 0
};

Array<float> generate(const Shape& shape, const Autoregressive& model, Threads threads = {});
Field generate(const Shape& shape, const DoublyStochastic& model, Threads threads = {});

/// Turns the caller's unit white noise into the field. Each axis shrinks by multiplicity - 1.
Array<float> colour(Array<float> white, const Autoregressive& model, Threads threads = {});

/// The correlation along one axis at the lags 0 ... count - 1.
std::vector<double> correlation(double rho, int multiplicity, Index count);

/// An endless field, one frame at a time. Time is the model's first axis, and `shape` gives the others.
/// The frames are those of the whole field with the same seed, up to rounding.
class AutoregressiveStream {
 public:
  AutoregressiveStream(Shape shape, Autoregressive model);
  Array<float> next(Threads threads = {});

 private:
  friend class DoublyStochasticStream;
  Array<float> next_innovation(Threads threads);

  Shape shape_;
  Autoregressive model_;
  std::uint32_t channel_ = 0;
  Index drawn_ = 0;
  std::vector<Array<float>> stages_;
};

class DoublyStochasticStream {
 public:
  DoublyStochasticStream(Shape shape, DoublyStochastic model);
  Field next(Threads threads = {});

 private:
  Shape shape_;
  DoublyStochastic model_;
  std::vector<AutoregressiveStream> hidden_;
  Index frame_ = 0;
  Array<float> previous_;
};

/// The published 1-D model: x[i + 1] = (rho + p[i]) x[i] + innovation, with p autoregressive.
/// Nothing keeps rho + p inside (-1, 1).
struct Additive {
  double rho = 0.5;
  double hidden_rho = 0.9;
  double spread = 0.2;             ///< the deviation of p
  double innovation_variance = 1;  ///< of x
};

struct Sequence {
  Array<double> values;  ///< starts at 0
  Array<double> rho;     ///< rho[i] leads from values[i] to values[i + 1]
};

/// `limit` clips rho + p. Throws if the values overflow.
Sequence generate(Index length, const Additive& model, std::uint64_t seed, std::optional<double> limit = {});

}  // namespace dimtarget::fields
