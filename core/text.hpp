#pragma once

#include <locale>
#include <sstream>
#include <string>

namespace lazuli::detail {

// Joins printable parts. The user's locale must not reach kernel source or messages.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

}  // namespace lazuli::detail
