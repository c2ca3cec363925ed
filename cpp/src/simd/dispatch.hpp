#pragma once

// A file named *kernels.cpp is compiled once for each instruction set. It fills one table of function
// pointers, declared in the header beside it, and callers reach the right copy through kernels<Table>().

namespace dimtarget::simd {

enum class Isa { baseline, avx2, avx512 };

Isa active_isa();

/// Specialised by the kernel file that implements `Table`.
template <class Table, Isa isa>
const Table& compiled();

template <class Table>
const Table& kernels() {
#ifdef __x86_64__
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return compiled<Table, Isa::avx512>();
  if (isa == Isa::avx2) return compiled<Table, Isa::avx2>();
#endif
  return compiled<Table, Isa::baseline>();
}

}  // namespace dimtarget::simd
