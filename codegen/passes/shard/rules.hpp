// How each operation can be computed in parts. The column `sharding` of their table names a rule.
#pragma once

#include <lazuli/codegen/passes/shard/cut.hpp>

namespace lazuli::detail::sharding {

// Line k comes from the lines of a child that begin at offset + k*times/per.
struct Link {
  std::size_t child;
  Dimension dimension;
  Index offset = 0;
  Index times = 1;
  Index per = 1;
};

// A child that has none is needed whole.
using Links = std::vector<Link>;

// How a run of a node's lines is computed.
struct Way {
  enum class Kind : std::uint8_t {
    own_lines,  // the same work, on the linked lines
    halo,       // the same, with those beside them
    mirror,     // the same, on the lines that lie as far from the other end
    scan,       // the same, plus the totals of the runs before
    tall,       // from the Q of the linked rows
  };

  Links links;
  Kind kind = Kind::own_lines;
};

struct SplitForm {
  ByDimension<std::optional<Way>> ways = {};
  // Each set of links runs through the node's terms. Part of those gives a partial result.
  std::vector<Links> terms = {};
};

// Of a node without its flip.
SplitForm split_form_of(Expr x);

// The matrix, if these are the QR or SVD factors of one that has no fewer rows than columns.
std::optional<Expr> tall_matrix_of(Expr factors);

// The flip that makes the product inv(A).t()*B, if one does and A is such a matrix.
std::optional<Flip> flip_to_least_norm(Expr product);

}  // namespace lazuli::detail::sharding
