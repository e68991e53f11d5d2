// Whether it pays to leave out the zeros of a value.
#pragma once

#include <lazuli/codegen/graph/facts.hpp>

namespace lazuli::detail {

// Whether it is a Sparse, a band, or elementwise work on bands that leaves the band narrow.
bool is_mostly_zeros(Expr x);

// About what share of its elements a product multiplies by.
double density_of(Expr x);

}  // namespace lazuli::detail
