// The operations on whole arrays that derivatives are made of. Each takes batches too.
#pragma once

#include <lazuli/codegen/passes/differentiate/symbol.hpp>

namespace lazuli::detail::calculus {

// A scalar, or a matrix for each member, repeated to the shape of `like`.
Symbol filled(Symbol x, Expr like);
// A vector, or a batch of them, transposed if `like` runs the other way.
Symbol oriented(Symbol vector, Expr like);
// A gradient does not follow it.
Symbol held(Symbol x);

// 0, 1, 2 and so on, in a column.
Symbol counting(Index size, Expr neighbour);
// The row, the column or the member that each element of `like` is in.
Symbol positions(Expr like, Dimension dimension);

Symbol reduced(Reducer reducer, Symbol terms, ReduceTo to);
// The results of such a reduction, each where its terms were. A scalar stays one.
Symbol spread_over(Expr terms, ReduceTo to, Symbol results);

Symbol part(Symbol x, Rank rank, const Window& window);
Symbol reversed(Symbol x, Dimension dimension);
// Element i along that dimension is element i + offset of x, or 0 if there is none.
Symbol shifted(Symbol x, Dimension dimension, Index offset);
// Cut, or padded with zeros.
Symbol resized(Symbol x, Shape shape);
// Zeros in the shape of `whole`, with x in the window.
Symbol placed(Symbol x, const Window& window, Expr whole);

// These count column by column, and then member by member.
Symbol in_shape(Symbol x, Rank rank, Shape shape);
inline Symbol flattened(Symbol x) { return in_shape(x, Rank::column, {x.shape().size(), 1}); }

// The lines that a column of indices picks, with zeros for one that is out of range.
Symbol picked(Symbol x, Symbol indices, Dimension dimension, Indices kind = Indices::trusted);
// The sums of the lines with each label, of which there are so many.
Symbol summed_by(Symbol x, Symbol labels, Dimension dimension, Index bins,
                 Indices kind = Indices::trusted);

// The matrix product. One of float16 factors is taken in float, since gradients are often tiny.
Symbol product(Symbol a, Symbol b);

}  // namespace lazuli::detail::calculus
