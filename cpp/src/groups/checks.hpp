#pragma once

// Checks of the arguments that several entry points share.

#include <optional>
#include <string_view>
#include <vector>

#include "dimtarget/groups/counts.hpp"
#include "dimtarget/groups/evidence.hpp"
#include "groups/rows.hpp"

namespace dimtarget::groups {

void check_matrix(const Array<double>& matrix, std::string_view name);
void check_indices(const Array<Index>& indices, Index objects, Index limit, std::string_view name);
void check_concentration(std::optional<double> concentration);
void check(const Measurements& measurements);
void check(const Evidence& evidence);
void check(const HeldOut& held_out);
void check(const CountTable& table, Index classes, std::string_view name);

/// Shares whose sum is within rounding of 1, with that rounding removed.
std::vector<double> checked_shares(std::vector<double> shares, Index classes, std::string_view name);

/// `shares` if given, else the training prior, else equal shares.
std::vector<double> checked_prior(const std::vector<double>& shares, const Evidence& evidence);

/// A confusion matrix with rows that sum to 1.
Array<double> checked_rates(const Array<double>& confusion, Index classes);

/// The measurements, if there are some and they tell two classes apart.
const Measurements& two_class_measurements(const Evidence& evidence);

}  // namespace dimtarget::groups
