#include "dimtarget/verifier.hpp"

namespace dimtarget {

const Verifier& Verifier::shipped() {
  static constexpr char kBytes[] =  // NOLINT(*-avoid-c-arrays)
#include "infrared.inc"
      ;
  static const Verifier verifier = from_bytes({kBytes, sizeof kBytes - 1});
  return verifier;
}

}  // namespace dimtarget
