#include "filters/bank.hpp"

#include <numeric>

#include "image/require.hpp"

namespace dimtarget::filters {

const BankDefinition& definition_of(Bank bank) {
  return bank == Bank::centred ? centred_bank() : bank == Bank::haar ? haar_bank() : ring_bank();
}

std::vector<std::string> feature_names(Bank bank) { return definition_of(bank).names; }

FeatureSet checked(FeatureSet set) {
  const BankDefinition& bank = definition_of(set.bank);
  std::vector<int> usual(bank.usual);
  std::iota(usual.begin(), usual.end(), 0);
  if (set.indices.empty()) set.indices = usual;
  for (const int index : set.indices) {
    require(index >= 0 && index < std::ssize(bank.names), "there is no feature ", index, " in a bank of ",
            bank.names.size());
    require(std::ranges::count(set.indices, index) == 1, "feature ", bank.names[index], " is listed twice");
  }
  require(set.bank != Bank::ring || set.indices == usual,
          "the ring bank's features can only be used together");
  return set;
}

}  // namespace dimtarget::filters
