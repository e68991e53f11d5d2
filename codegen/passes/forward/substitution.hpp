// Where a value may stand in for its array, and what it can save there.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {

// A reader's value, with the value of an earlier store in place of the loads of its array. A load
// stays where its formula would be computed many times, or less accurately.
struct Forwarded {
  Expr result;
  int uses = 0;
  bool is_a_factor = false;  // of a product that may be regrouped
};

Forwarded substitute(const Store& source, const Store& reader, const Aliases& aliases);

// Whether a product with its formula could take fewer operations than one with its array.
bool is_compact(Expr x);

}  // namespace lazuli::detail
