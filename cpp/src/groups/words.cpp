#include <array>

#include "dimtarget/groups/tracks.hpp"
#include "image/require.hpp"

namespace dimtarget::groups {
namespace {

constexpr std::array kNumbers{"no",    "one",   "two",  "three", "four",   "five",  "six",
                              "seven", "eight", "nine", "ten",   "eleven", "twelve"};

bool ends_with_any(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

std::string plural(const std::string& name) {
  if (ends_with_any(name, {"ss", "us", "x", "ch", "sh"})) return name + "es";
  if (ends_with_any(name, {"s", "craft"})) return name;
  if (name.ends_with('y') && !ends_with_any(name, {"ay", "ey", "oy", "uy"})) {
    return name.substr(0, name.size() - 1) + "ies";
  }
  return name + "s";
}

bool ends_in_letter(std::string_view name) {
  const char last = name.empty() ? ' ' : name.back();
  return (last >= 'a' && last <= 'z') || (last >= 'A' && last <= 'Z');
}

std::string counted(Index count, const std::string& name) {
  const std::string number = count < std::ssize(kNumbers) ? kNumbers[count] : std::to_string(count);
  if (!ends_in_letter(name)) return number + " of class " + name;
  return number + " " + (count == 1 ? name : plural(name));
}

}  // namespace

std::string in_words(std::span<const Index> counts, std::span<const std::string> classes) {
  require(counts.size() == classes.size(), "there are ", counts.size(), " counts but ", classes.size(),
          " classes");
  std::vector<Index> present;
  for (Index i = 0; i < std::ssize(counts); ++i) {
    require(counts[i] >= 0, "counts must not be negative, as ", counts[i], " is");
    if (counts[i] > 0) present.push_back(i);
  }
  std::ranges::stable_sort(present, std::greater(), [&](Index i) { return counts[i]; });
  std::string words;
  for (const Index i : present) {
    if (i != present.front()) words += i == present.back() ? " and " : ", ";
    words += counted(counts[i], classes[i]);
  }
  return present.empty() ? "nothing" : words;
}

}  // namespace dimtarget::groups
