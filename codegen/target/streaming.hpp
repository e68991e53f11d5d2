// Which products the streamed kernel can take, how it takes them, and how long that needs.
#pragma once

#include <lazuli/codegen/graph/node.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

inline constexpr Index least_elements_to_stream = 1 << 20;
inline constexpr Index most_kept_while_streaming = 16;

// Whether a block has room for its rows of the left factor, beside the tiles of the others. The
// width is that of the second factor.
bool can_stream(ElementType type, Index depth, Index width = 0);

// The kernel has a copy of its formula for each of a thread's 64 elements. A long one would take
// minutes to compile, and would need so much arithmetic that storing the product costs little.
bool is_short_enough_to_stream(Expr formula);

// Sets the form and the slices.
void tune(StreamedProduct& call, const Machine& machine);

double micros_of(const StreamedProduct& call, const Machine& machine);

}  // namespace lazuli::detail
