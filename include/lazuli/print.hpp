#pragma once

#include <lazuli/io/files.hpp>
#include <lazuli/lazy/evaluate.hpp>

namespace lazuli {

// One line for each row, in aligned columns, with the stream's precision and flags.
template <Expression E>
std::ostream& operator<<(std::ostream& out, const E& e) {
  detail::print(out, detail::evaluate(e));
  return out;
}

}  // namespace lazuli
