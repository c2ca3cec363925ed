#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dimtarget::simd {

/// The instruction sets that this build has and this CPU runs, slowest first: "baseline" (SSE2 or NEON),
/// "avx2" and "avx512".
std::vector<std::string> available();

/// The set in use. It starts as the environment variable DIMTARGET_SIMD, or else the fastest available.
std::string active();

/// Changes the set for the whole process. Call it while no other thread is inside the library.
void select(std::string_view name);

}  // namespace dimtarget::simd
