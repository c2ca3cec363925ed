#include "simd/dispatch.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "dimtarget/simd.hpp"
#include "image/require.hpp"

namespace dimtarget::simd {
namespace {

Isa named(std::string_view name) {
  const auto names = available();
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "the instruction set '", name, "' is not available: the fastest here is '",
          names.back(), "' (is DIMTARGET_SIMD set?)");
  return static_cast<Isa>(found - names.begin());
}

std::atomic<Isa>& current() {
  static std::atomic<Isa> isa = [] {
    const char* forced = std::getenv("DIMTARGET_SIMD");
    return named(forced && *forced ? forced : available().back());
  }();
  return isa;
}

}  // namespace

std::vector<std::string> available() {
  std::vector<std::string> names{"baseline"};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return names;
  names.emplace_back("avx2");
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    names.emplace_back("avx512");
  }
#endif
  return names;
}

Isa active_isa() { return current().load(std::memory_order_relaxed); }

std::string active() { return available()[static_cast<int>(active_isa())]; }

void select(std::string_view name) { current() = named(name); }

}  // namespace dimtarget::simd
