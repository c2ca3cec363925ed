#pragma once

// The rules that need no enumeration. Each writes the posterior over types of every member of a group. Those
// that return a number give the log evidence of the scaled likelihoods.

#include "groups/batch.hpp"
#include "groups/decision.hpp"

namespace dimtarget::groups {

double judge_alone(const Group& group, Array<double>& posterior);
double leave_one_out(const Group& group, double concentration, Array<double>& posterior);
void plug_in(const Batch& batch, const Group& group, ConstRow shares, Array<double>& posterior);
void remove_softly(const Group& group, Array<double>& posterior);
void remove_hard(const Batch& batch, const Group& group, const Decider& decider, Array<double>& posterior);

}  // namespace dimtarget::groups
