#include <array>
#include <set>

#include "filters/bank.hpp"
#include "image/plane.hpp"

namespace dimtarget::filters {
namespace {

constexpr int kReach = 4;

struct Feature {
  std::string name;
  std::vector<WeightedBox> boxes;
  int scalings = 0;  // operations beyond adding the boxes' means
};

WeightedBox mean(int top, int bottom, int left, int right, double weight = 1) {
  return {{top, bottom, left, right}, weight / ((bottom - top + 1) * (right - left + 1))};
}

WeightedBox square(int r, double weight = 1) { return mean(-r, r, -r, r, weight); }
std::string named(const char* kind, int r) { return kind + std::to_string(r); }

Feature band(int r, int wider) {
  return {named("m", r) + named("-m", wider), {square(r), square(wider, -1)}};
}
Feature slope_x(int r) { return {named("gx", r), {mean(-r, r, 1, r), mean(-r, r, -r, -1, -1)}}; }
Feature slope_y(int r) { return {named("gy", r), {mean(1, r, -r, r), mean(-r, -1, -r, r, -1)}}; }
Feature line(int r) { return {named("l", r), {mean(0, 0, -r, r), mean(-r, r, 0, 0, -1)}}; }

Feature cross(int r) {
  return {named("c", r), {mean(0, 0, -r, r, 0.5), mean(-r, r, 0, 0, 0.5), square(r, -1)}, 1};
}

Feature diagonal(int r) {
  return {named("d", r),
          {mean(1, r, 1, r), mean(-r, -1, -r, -1), mean(1, r, -r, -1, -1), mean(-r, -1, 1, r, -1)}};
}

// Model files hold indices into this list, so it may only grow at its end.
const std::vector<Feature>& all_features() {
  static const std::vector<Feature> features{
      {"m1", {square(1)}}, band(0, 1), band(1, 2),  band(2, 4), slope_x(2), slope_y(2), line(2),  cross(1),
      slope_x(1),          slope_y(1), diagonal(2), line(1),    line(4),    cross(2),   cross(4), band(2, 3),
      diagonal(1),         slope_x(4), slope_y(4),  diagonal(4)};
  return features;
}

double cost(std::span<const int> indices) {
  std::set<std::array<int, 4>> distinct;
  Index combining = 0;
  for (const int index : indices) {
    const Feature& feature = all_features()[index];
    for (const auto& [box, weight] : feature.boxes)
      distinct.insert({box.top, box.bottom, box.left, box.right});
    combining += std::ssize(feature.boxes) - 1 + feature.scalings;
  }
  return 2 + 4 * std::ssize(distinct) + combining;
}

void compute(std::span<const int> indices, const TileJob& job) {
  thread_local Plane<double> storage;
  storage.reshape(job.rows, job.cols, kReach + 1);
  const Rows<double> integral = storage.at(0, 0);
  std::fill_n(integral[-kReach] - kReach, job.cols + 2 * kReach + 1, 0);
  for (Index r = -kReach; r < job.rows + kReach; ++r) {
    double along = integral[r + 1][-kReach] = 0;
    for (Index c = -kReach; c < job.cols + kReach; ++c) {
      along += job.pixels[r][c];
      integral[r + 1][c + 1] = integral[r][c + 1] + along;
    }
  }
  for (Index k = 0; k < std::ssize(indices); ++k) {
    const auto& boxes = all_features()[indices[k]].boxes;
    feature_kernels().add_boxes(integral, boxes.data(), std::ssize(boxes), job.channel(k), job.rows,
                                job.cols);
  }
}

}  // namespace

const BankDefinition& centred_bank() {
  static const BankDefinition bank = [] {
    std::vector<std::string> names;
    for (const Feature& feature : all_features()) names.push_back(feature.name);
    return BankDefinition{names, static_cast<int>(names.size()), kReach, cost, compute};
  }();
  return bank;
}

}  // namespace dimtarget::filters
