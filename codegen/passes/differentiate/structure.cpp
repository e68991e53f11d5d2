// The adjoints of wrappers. Their storage is small, and the adjoint of the matrix is dense. So only
// the elements that are stored are computed.
#include <lazuli/codegen/passes/differentiate/rules.hpp>

namespace lazuli::detail::calculus {
namespace {

// Some elements of x, where some_of gives those of anything that is not elementwise.
Symbol restricted(Expr x, const std::function<Symbol(Expr)>& some_of) {
  if (x.rank() == Rank::scalar) {
    return x;
  }
  if (!x.is(Role::pointwise)) {
    return some_of(x);
  }
  GraphNode node = x.node();
  for (Expr& child : node.children) {
    child = restricted(child, some_of);
  }
  const Expr like = std::ranges::max(node.children, {}, &Expr::rank);
  node.rank = like.rank();
  node.shape = like.shape();
  node.promise = Promise::none;
  return x.make(std::move(node)).flipped(x.flip());
}

bool has_two_dense_factors(Expr x) {
  const auto is_dense = [](Expr factor) { return kind_of(factor) == FactorKind::dense; };
  return x.is(Operation::product) && x->children.size() == 2 &&
         std::ranges::all_of(x->children, is_dense);
}

Symbol on_the_diagonal(Expr x) {
  if (has_two_dense_factors(x) && x[0].rank() == Rank::column && x[1].rank() == Rank::row) {
    return x[0] * Symbol(x[1]).t();
  }
  const Window window = diagonal_window(x.shape());
  const Operation operation = is_product_term(x) ? Operation::product_diagonal : Operation::part;
  return x.make({operation, x->type, Rank::column, window.shape, {x}, window});
}

// The elements of a matrix that band storage holds, in that storage.
class Diagonals {
 public:
  Diagonals(Expr storage, Index above) : storage_(storage), above_(above) {}

  [[nodiscard]] Symbol depth() const { return positions(storage_, Dimension::rows) - above_; }
  [[nodiscard]] Symbol rows() const { return depth() + positions(storage_, Dimension::cols); }

  Symbol operator()(Expr x) const {
    const Shape shape = storage_.shape();
    if (!has_two_dense_factors(x)) {
      return x.make({Operation::pick,
                     x->type,
                     Rank::matrix,
                     shape,
                     {x, rows()},
                     Picking{shape, Dimension::rows, Indices::trusted}});
    }
    const Symbol k = counting(shape.size(), x);
    const Symbol j = quotient(k, shape.rows);
    const Symbol terms = picked(x[0], mod(k, shape.rows) - above_ + j, Dimension::rows) *
                         picked(Symbol(x[1]).t(), j, Dimension::rows);
    return in_shape(
        terms.shape().cols == 1 ? terms : reduced(Reducer::sum, terms, ReduceTo::per_row),
        Rank::matrix, shape);
  }

 private:
  Expr storage_;
  Index above_;
};

// What a stored element takes from its own place and from its mirror image. It lies `depth` rows
// below the diagonal.
Symbol folded(const Wrapper& wrapper, Symbol own, Symbol image, Symbol depth) {
  const auto [triangle, diag] = wrapper.form.half;
  const Symbol inwards = triangle == lower ? depth : -depth;
  switch (wrapper.kind.fill) {
    case MatrixKind::triangular:
      return where(inwards >= (diag == Diag::unit ? 1 : 0), own, 0);
    case MatrixKind::symmetric:
      return where(inwards > 0, own + image, where(inwards == 0, own, 0));
    case MatrixKind::hermitian:
      return where(inwards > 0, own + conj(image), where(inwards == 0, real(own), 0));
    case MatrixKind::general:
      break;
  }
  return own;
}

Symbol in_storage_of(Expr y, Symbol g) {
  const Expr storage = y[0];
  const auto& wrapper = y.get<Wrapper>();
  const auto& [kind, form, rows] = wrapper;
  if (kind.scheme == StorageScheme::sparse) {
    return y.make({Operation::entries,
                   computed_type(g->type),
                   Rank::column,
                   storage.shape(),
                   {y.with_children({}), g}});
  }
  if (kind.scheme == StorageScheme::band) {
    const Diagonals band(storage, form.above);
    const Symbol own = restricted(g, band);
    const Symbol image = kind.mirrors() ? restricted(g.t(), band) : own;
    const Symbol is_inside =
        0 <= band.rows() && band.rows() < form.shape.rows && band.depth() <= form.below;
    return where(is_inside, folded(wrapper, own, image, band.depth()), 0);
  }
  const Symbol half =
      folded(wrapper, g, g.t(), positions(y, Dimension::rows) - positions(y, Dimension::cols));
  if (kind.scheme == StorageScheme::dense) {
    return half;
  }
  const Shape packed{storage.shape().size(), 1};
  return y.make({Operation::pack, half->type, Rank::column, packed, {half}, form.half.triangle});
}

}  // namespace

void through_diagonal(Backward& back) {
  const Expr x = back.result[0];
  back.pass_moved(x, [&](Symbol g) { return oriented(restricted(g, on_the_diagonal), x); });
}

void through_wrapper(Backward& back) {
  const Expr y = back.result;
  back.pass_moved(
      y[0], [&](Symbol g) { return in_storage_of(y, g); },
      y.get<Wrapper>().kind.scheme == StorageScheme::sparse ? Gaps::none : Gaps::unpicked);
}

void through_pack(Backward& back) {
  const Expr y = back.result;
  const Wrapper wrapper{{StorageScheme::packed, MatrixKind::triangular},
                        packed_form("grad", y.shape(), {y.get<Triangle>()})};
  const auto unpacked = [&](Symbol g) {
    return y.make({Operation::wrap, g->type, Rank::matrix, y[0].shape(), {g}, wrapper});
  };
  back.pass_moved(y[0], unpacked, Gaps::unpicked);
}

void through_entries(Backward& back) {
  const Expr y = back.result;
  const auto in_the_pattern = [&](Symbol g) {
    GraphNode matrix = y[0].node();
    matrix.type = computed_type(g->type);
    matrix.children = {stored_node(g, matrix.type)};
    return y.make(std::move(matrix)).flipped(y[0].flip());
  };
  back.pass_moved(y[1], in_the_pattern, Gaps::unpicked);
}

}  // namespace lazuli::detail::calculus
