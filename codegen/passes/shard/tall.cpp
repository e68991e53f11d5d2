// The QR of a tall split matrix, and what follows from it. Each rank factorises its own rows, and
// only the triangles are gathered. Stacked, they have the R and the singular values of the whole:
//
//   | A0 |   | Q0       |   | R0 |
//   | A1 | = |    Q1    | * | R1 |
//   | A2 |   |       Q2 |   | R2 |
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/shard/sharder.hpp>

namespace lazuli::detail::sharding {
namespace {

struct ThinQr {
  Expr q;
  Expr r;
};

ThinQr thin_qr_of(Expr matrix, ElementType type) {
  const auto [m, n, count] = matrix.shape();
  const Index k = std::min(m, n);
  const Expr both = stored_node(
      matrix.make({Operation::thin_qr, type, Rank::matrix, {m + k, n}, {matrix}}), type);
  return {part_of(both, Rank::matrix, {{m, k}}), part_of(both, Rank::matrix, {{k, n}, m})};
}

Expr times(Expr a, Expr b, Rank rank, ElementType type) {
  return a.make(
      {Operation::matmul, type, rank, {a.shape().rows, b.shape().cols}, {a, b}, Symmetries{}});
}

class TallMatrix {
 public:
  TallMatrix(Expr factors, Sharder& sharder) : factors_(factors), sharder_(sharder), starts_{0} {
    const Starts rows = sharder.placements.runs_of(factors[0], Dimension::rows).value();
    for (int rank = 0; rank < sharder.group.size; ++rank) {
      starts_.push_back(starts_.back() + std::min(run_of(rows, rank).count, factors.shape().cols));
    }
  }

  [[nodiscard]] ThinQr own_factors() const { return thin_qr_of(own_rows(), factors_->type); }

  // With the Q of each rank's rows, or without ever forming that.
  [[nodiscard]] Expr triangles() const {
    return stacked(factors_, [&] { return own_factors().r; });
  }
  [[nodiscard]] Expr triangles_beside(const std::optional<Expr>& b, Expr wanted_by) const {
    return stacked(wanted_by, [&] {
      std::vector children{own_rows()};
      if (b) {
        const Starts rows = sharder_.placements.runs_of(factors_[0], Dimension::rows).value();
        children.push_back(sharder_.part(*b, Cut::along(Dimension::rows, {rows})));
      }
      const Index n = factors_.shape().cols;
      const Shape shape{std::min(children.front().shape().rows, n), n + (b ? b->shape().cols : 0)};
      return factors_.make({Operation::reflected, b ? wanted_by->type : factors_->type,
                            Rank::matrix, shape, children});
    });
  }

  // The same factorisation, of the stack. That has the rounding errors of all the rows.
  [[nodiscard]] Expr factors_of(Expr stack) const {
    Factorisation how = factors_.get<Factorisation>();
    how.depth = factors_.shape().rows;
    GraphNode node{Operation::factorise, stack->type, Rank::matrix, stack.shape(), {stack}, how};
    node.serial = factors_->serial;
    return stack.make(std::move(node));
  }

  [[nodiscard]] Expr inverse_of(Expr stack) const {
    return stack.make({Operation::inverse,
                       stack->type,
                       Rank::matrix,
                       stack.shape().transposed(),
                       {factors_of(stack)}});
  }

  // Those that go with this rank's Q.
  [[nodiscard]] Expr own_rows_of(Expr like_the_stack) const {
    return lines_of(like_the_stack,
                    {Dimension::rows, Share{starts_}.worked_on_by(sharder_.group.rank)});
  }

 private:
  [[nodiscard]] Expr own_rows() const { return sharder_.own_part(factors_[0], Dimension::rows); }

  [[nodiscard]] Expr stacked(Expr key, const std::function<Expr()>& own) const {
    return sharder_.once(key, Cut::along(Dimension::rows, {starts_, Share::no_turn}), [&] {
      return sharder_.gathered(own(), Dimension::rows, starts_, Rank::matrix);
    });
  }

  Expr factors_;
  Sharder& sharder_;
  Starts starts_;  // of the triangles
};

bool is_tall_and_split(Expr factors, Sharder& sharder) {
  const std::optional<Expr> matrix = tall_matrix_of(factors);
  return matrix && sharder.placements.runs_of(*matrix, Dimension::rows);
}

Expr same_piece(Expr piece, Expr factors, Shape shape) {
  return piece.make(
      {Operation::piece, piece->type, piece.rank(), shape, {factors}, piece->parameter});
}

std::optional<Expr> whole_piece(Expr x, Sharder& sharder) {
  const Expr factors = x[0];
  const auto [method, part, scheme] = x.get<PieceOf>();
  const bool is_split = is_tall_and_split(factors, sharder);
  if (method == Method::qr && sharder.placements.forms_q(factors) &&
      part != FactorPart::dependent && (!is_split || part != FactorPart::left)) {
    const ThinQr qr = thin_qr_of(
        is_split ? TallMatrix(factors, sharder).triangles() : sharder.whole(factors[0]), x->type);
    return part == FactorPart::left ? qr.q : qr.r;
  }
  if (!is_split || part == FactorPart::left ||
      (method == Method::qr && !sharder.placements.forms_q(factors))) {
    return std::nullopt;
  }
  const TallMatrix matrix(factors, sharder);
  const Expr stack =
      method == Method::svdvals ? matrix.triangles_beside({}, factors) : matrix.triangles();
  return same_piece(x, matrix.factors_of(stack), x.shape());
}

// x is inv(A)*B.
Expr least_squares(Expr x, Sharder& sharder) {
  const Flip conjugation = x[0].flip();
  const TallMatrix matrix(x[0][0], sharder);
  const Index n = x.shape().rows;
  const Expr both = matrix.triangles_beside(x[1].flipped(conjugation), x);
  const Expr stack = lines_of(both, {Dimension::cols, {0, n}});
  const Expr inverse = matrix.inverse_of(stack);
  const Rank rank = x[1].rank();
  return times(inverse, part_of(both, rank, {{both.shape().rows, x.shape().cols}, 0, n}), x.rank(),
               x->type)
      .flipped(conjugation);
}

}  // namespace

std::optional<Expr> from_tall_factors(Expr x, Sharder& sharder) {
  if (x.is(Operation::piece) && tall_matrix_of(x[0])) {
    return whole_piece(x, sharder);
  }
  for (const Flip orientation : {Flip{}, transposing}) {
    const Expr inverse =
        x.is(Operation::matmul) ? x[orientation.transposed ? 1 : 0].flipped(orientation) : x;
    if (inverse != x && inverse.is(Operation::inverse) && !inverse.flip().transposed &&
        is_tall_and_split(inverse[0], sharder)) {
      return least_squares(x.flipped(orientation), sharder).flipped(orientation);
    }
  }
  return std::nullopt;
}

Expr own_rows_of_left_factor(Expr piece, Sharder& sharder) {
  const TallMatrix matrix(piece[0], sharder);
  const Expr stack = matrix.triangles();
  const Expr left = piece.get<PieceOf>().method == Method::qr
                        ? thin_qr_of(stack, piece->type).q
                        : in_memory(same_piece(piece, matrix.factors_of(stack), stack.shape()));
  return times(matrix.own_factors().q, matrix.own_rows_of(left), Rank::matrix, piece->type);
}

// inv(A).h()*B = Q*inv(stack).h()*B, which the gradient of a fit has.
Expr own_lines_of_least_norm(Expr product, Sharder& sharder) {
  const Flip orientation = flip_to_least_norm(product).value();
  const Expr x = product.flipped(orientation);
  const TallMatrix matrix(x[0][0], sharder);
  const Expr of_stack = times(matrix.inverse_of(matrix.triangles()).flipped(x[0].flip()),
                              sharder.whole(x[1]), x.rank(), x->type);
  const Expr q = matrix.own_factors().q.flipped({.conjugated = !x[0].flip().conjugated});
  return times(q, matrix.own_rows_of(in_memory(of_stack)), x.rank(), x->type).flipped(orientation);
}

}  // namespace lazuli::detail::sharding

namespace lazuli::detail {

Graph as_on_one_rank(Graph graph) {
  if (group_of(graph.job) == nullptr) {
    return graph;
  }
  for (Store& store : graph.stores) {
    store.value = rewritten_from_root(store.value, [](Expr x) -> std::optional<Expr> {
      const auto* piece = std::get_if<PieceOf>(&x->parameter);
      if (piece == nullptr || piece->method != Method::qr || piece->piece != FactorPart::right ||
          !sharding::tall_matrix_of(x[0])) {
        return std::nullopt;
      }
      return sharding::thin_qr_of(x[0][0], x->type).r;
    });
  }
  return graph;
}

}  // namespace lazuli::detail
