#pragma once

#include <sstream>
#include <stdexcept>

namespace dimtarget {

/// Throws std::invalid_argument, which Python sees as ValueError. The parts are joined into the message.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (holds) [[likely]]
    return;
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

}  // namespace dimtarget
