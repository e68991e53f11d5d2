// Finds what a job asks for more than once, flipped or not.
#pragma once

#include <lazuli/codegen/passes/lowering/numbering.hpp>

#include <set>

namespace lazuli::detail {

// By their keys, up to flips.
struct Repeats {
  // These are kept if they are stored at all, which costs nothing.
  std::set<Key> values;
  // Runs of factors. Keeping one forces an order on its chains, which may or may not pay.
  std::set<Key> products;
};

Repeats repeats_in(std::span<const Statement> statements, Numbering& numbering);

}  // namespace lazuli::detail
