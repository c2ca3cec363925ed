#pragma once

// Exact Bayes over the compositions of a group, by a forward and a backward pass over count vectors c.
//
//   F(c) is the likelihood of the first |c| objects, summed over their labellings with counts c.
//   G(c) is the prior probability of one such labelling times the likelihood of the other objects.
//
// So F(c + e_i) gathers F(c) L_ti, and G(c) gathers L_ti G(c + e_i). The evidence is Z = G(0), and object t
// has class i with probability sum_c F(c) L_ti G(c + e_i) / Z.

#include <vector>

#include "dimtarget/groups/counts.hpp"
#include "groups/batch.hpp"
#include "groups/lattice.hpp"

namespace dimtarget::groups {

/// Serves groups of one size.
class ExactBayes {
 public:
  /// Dirichlet-multinomial counts; multinomial if the concentration is infinite.
  ExactBayes(const Batch& batch, Index size, double concentration);
  ExactBayes(const Batch& batch, Index size, const CountTable& formations);

  /// Returns log Z of the scaled likelihoods.
  double solve(const Group& group, Array<double>& posterior);

  /// The counts that the group may have, summed within each class, most probable first.
  CountTable distribution(const Group& group, std::span<const Index> type_class, Index classes) const;

 private:
  void set_ends(std::vector<double> log_ends);

  const Batch& batch_;
  Index size_;
  Lattice lattice_;
  std::vector<double> log_ends_;  // log G of the states with every object counted
  std::vector<double> forward_, backward_;
};

}  // namespace dimtarget::groups
