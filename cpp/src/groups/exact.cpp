#include "groups/exact.hpp"

#include <map>

#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

using State = Lattice::State;

constexpr Index kMaxTableEntries = 32 * kMaxStates;

// Plain doubles lose at most e^-708 to each underflow, and G <= 1 and F <= classes^size magnify that loss. So
// they are exact to rounding if Z / classes^size is above this, and several times faster than logarithms.
constexpr double kLogSafe = -640;

/// A non-negative number, held as its logarithm.
struct Log {
  double log = -kInfinity;

  bool operator<(Log other) const { return log < other.log; }
  Log operator*(Log other) const { return {log + other.log}; }
  void operator+=(Log other) {
    const double high = std::max(log, other.log);
    const double gap = std::min(log, other.log) - high;
    log = gap > -40 ? high + std::log(1 + std::exp(gap)) : high;
  }
};

double ratio(double a, double b) { return a / b; }
double ratio(Log a, Log b) { return std::exp(a.log - b.log); }

template <class Number>
void pass_forward(const Lattice& lattice, const Array<Number>& likelihood, Number one,
                  std::vector<Number>& forward) {
  forward.assign(lattice.states(), Number{});
  forward[Lattice::kEmpty] = one;
  for (Index t = 0; t < likelihood.shape()[0]; ++t) {
    const auto row = row_of(likelihood, t);
    for (State state = lattice.first(t); state < lattice.first(t + 1); ++state) {
      const Number here = forward[state];
      const State* next = lattice.next(state);
      for (Index i = 0; i < std::ssize(row); ++i) forward[next[i]] += here * row[i];
    }
  }
}

/// `backward` comes with G of the last states. Returns Z; if that is 0, `posterior` means nothing.
template <class Number>
Number pass_backward(const Lattice& lattice, const Array<Number>& likelihood,
                     const std::vector<Number>& forward, std::vector<Number>& backward,
                     Array<double>& posterior) {
  std::vector<Number> joint(likelihood.cols());
  for (Index t = likelihood.shape()[0] - 1; t >= 0; --t) {
    const auto row = row_of(likelihood, t);
    std::ranges::fill(joint, Number{});
    for (State state = lattice.first(t); state < lattice.first(t + 1); ++state) {
      const Number before = forward[state];
      const State* next = lattice.next(state);
      Number here{};
      for (Index i = 0; i < std::ssize(row); ++i) {
        const Number after = row[i] * backward[next[i]];
        here += after;
        joint[i] += before * after;
      }
      backward[state] = here;
    }
    const Number largest = *std::max_element(joint.begin(), joint.end());
    for (Index i = 0; i < std::ssize(row); ++i) posterior(t, i) = ratio(joint[i], largest);
    normalize(row_of(posterior, t));
  }
  return backward[Lattice::kEmpty];
}

Array<Log> scaled_logs(const Batch& batch, const Group& group) {
  Array<Log> logs(group.likelihood.shape());
  for (Index t = 0; t < group.size; ++t)
    for (Index i = 0; i < group.classes(); ++i)
      logs(t, i) = {batch.log_likelihood(group, t)[i] - group.log_scale[t]};
  return logs;
}

void require_possible(Log evidence, const Group& group) {
  require(evidence.log > -kInfinity, "the evidence of group ", group.id, " contradicts every formation of ",
          group.size, " objects");
}

std::vector<Index> rows_of_size(const CountTable& formations, Index size) {
  std::vector<Index> rows;
  for (Index r = 0; r < formations.weights.size(); ++r) {
    const auto counts = row_of(formations.counts, r);
    if (formations.weights[r] > 0 && std::reduce(counts.begin(), counts.end()) == size) rows.push_back(r);
  }
  require(!rows.empty(), "no formation has ", size, " objects");
  return rows;
}

std::vector<Index> largest_counts(const CountTable& formations, Index size) {
  std::vector<Index> caps(formations.counts.cols());
  for (const Index r : rows_of_size(formations, size))
    for (Index i = 0; i < std::ssize(caps); ++i) caps[i] = std::max(caps[i], formations.counts(r, i));
  return caps;
}

CountTable most_probable_first(const std::map<std::vector<Index>, double>& probabilities, Index classes) {
  std::vector<std::pair<std::span<const Index>, double>> rows(probabilities.begin(), probabilities.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second; });
  CountTable table{Array<Index>({std::ssize(rows), classes}), Array<double>(Shape{std::ssize(rows)})};
  for (Index r = 0; r < std::ssize(rows); ++r) {
    std::ranges::copy(rows[r].first, table.counts.row(r));
    table.weights[r] = rows[r].second;
  }
  return table;
}

}  // namespace

ExactBayes::ExactBayes(const Batch& batch, Index size, double concentration)
    : batch_(batch), size_(size), lattice_(size, std::vector<Index>(batch.classes(), size)) {
  // Polya's urn: after t objects, k of them of class i, the next has it with chance (a P_i + k) / (a + t).
  const ConstRow prior = batch.prior(size);
  Array<double> log_weight({batch.classes(), size});
  for (Index i = 0; i < batch.classes(); ++i)
    for (Index k = 0; k < size; ++k) log_weight(i, k) = std::log(prior[i] + k / concentration);
  std::vector<double> logs(lattice_.states());
  for (Index t = 0; t < size; ++t) {
    const double log_total = std::log1p(t / concentration);
    for (State state = lattice_.first(t + 1); state < lattice_.first(t + 2); ++state) {
      const auto [parent, highest, count] = lattice_.origin(state);
      logs[state] = logs[parent] + log_weight(highest, count - 1) - log_total;
    }
  }
  set_ends({logs.begin() + lattice_.first(size), logs.end()});
}

ExactBayes::ExactBayes(const Batch& batch, Index size, const CountTable& formations)
    : batch_(batch), size_(size), lattice_(size, largest_counts(formations, size)) {
  std::vector<double> log_factorial(size + 1);
  for (Index k = 2; k <= size; ++k) log_factorial[k] = log_factorial[k - 1] + std::log(k);
  std::vector<Log> ends(lattice_.states() - lattice_.first(size));
  Log total;
  for (const Index r : rows_of_size(formations, size)) {
    const auto counts = row_of(formations.counts, r);
    double log_orders = log_factorial[size];
    for (const Index count : counts) log_orders -= log_factorial[count];
    const double log_weight = std::log(formations.weights[r]);
    ends[lattice_.find(counts) - lattice_.first(size)] += {log_weight - log_orders};
    total += {log_weight};
  }
  std::vector<double> logs(ends.size());
  std::ranges::transform(ends, logs.begin(), [&](Log end) { return end.log - total.log; });
  set_ends(std::move(logs));
}

void ExactBayes::set_ends(std::vector<double> log_ends) {
  log_ends_ = std::move(log_ends);
  backward_.resize(lattice_.states());
  std::ranges::transform(log_ends_, backward_.begin() + lattice_.first(size_),
                         [](double log) { return std::exp(log); });
}

double ExactBayes::solve(const Group& group, Array<double>& posterior) {
  const double least = kLogSafe + size_ * std::log(group.classes());
  if (least < 0) {
    pass_forward(lattice_, group.likelihood, 1.0, forward_);
    const double log_z = std::log(pass_backward(lattice_, group.likelihood, forward_, backward_, posterior));
    if (log_z > least) return log_z;
  }
  const Array<Log> logs = scaled_logs(batch_, group);
  std::vector<Log> forward;
  std::vector<Log> backward(lattice_.first(size_));
  for (const double log : log_ends_) backward.push_back({log});
  pass_forward(lattice_, logs, Log{0}, forward);
  const Log evidence = pass_backward(lattice_, logs, forward, backward, posterior);
  require_possible(evidence, group);
  return evidence.log;
}

CountTable ExactBayes::distribution(const Group& group, std::span<const Index> type_class,
                                    Index classes) const {
  require(std::ssize(log_ends_) * classes <= kMaxTableEntries, "the table of counts would have more than ",
          kMaxTableEntries, " entries");
  std::vector<Log> joint;
  pass_forward(lattice_, scaled_logs(batch_, group), Log{0}, joint);
  const State first = lattice_.first(size_);
  Log evidence;
  for (State state = first; state < lattice_.states(); ++state) {
    joint[state].log += log_ends_[state - first];
    evidence += joint[state];
  }
  require_possible(evidence, group);

  std::map<std::vector<Index>, double> probabilities;
  for (State state = first; state < lattice_.states(); ++state) {
    if (joint[state].log == -kInfinity) continue;
    std::vector<Index> counts(classes);
    for (State part = state; part != Lattice::kEmpty; part = lattice_.origin(part).parent)
      ++counts[type_class[lattice_.origin(part).highest]];
    probabilities[counts] += ratio(joint[state], evidence);
  }
  return most_probable_first(probabilities, classes);
}

}  // namespace dimtarget::groups
