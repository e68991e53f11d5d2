// Products with a split sparse matrix. A rank's rows meet only the columns of its halo, so it
// fetches those rows of a dense factor. With the transpose, it sends back its terms of those rows.
#include <lazuli/codegen/passes/shard/sharder.hpp>
#include <lazuli/core/sparse/split.hpp>

namespace lazuli::detail::sharding {
namespace {

// Whether each element is a function of the sparse matrix's there, and of its row, but not of its
// column.
bool ignores_columns(Expr x) {
  if (x.rank() == Rank::scalar || x.is(Operation::wrap) || x.is(Operation::constant)) {
    return x.rank() == Rank::scalar || x->children.empty();
  }
  return x.is(Role::pointwise)
             ? std::ranges::all_of(
                   x->children,
                   [&](Expr child) { return ignores_columns(child.flipped(x.flip())); })
             : x.is(x.flip().transposed ? Operation::each_row : Operation::each_col);
}

// The same formula of a rank's own rows, with only the columns of its halo.
Expr with_near_columns(Expr own, const Sparsity& near) {
  if (own.rank() == Rank::scalar) {
    return own;
  }
  GraphNode node = own.node();
  node.shape = own.flip().transposed ? near.shape.transposed() : near.shape;
  if (auto* wrapper = std::get_if<Wrapper>(&node.parameter)) {
    wrapper->form.shape = near.shape;
    wrapper->rows = {wrapper->rows.matrix, row_major, near, SparseShare::near_columns};
  }
  for (Expr& child : node.children) {
    child = own.is(Role::pointwise)
                ? with_near_columns(child.flipped(own.flip()), near).flipped(own.flip())
                : child;
  }
  return own.make(std::move(node)).flipped(own.flip());
}

// A product, transposed if need be, so that its sparse factor comes first.
struct SparseProduct {
  Expr product;
  Flip orientation;
  Expr matrix;  // the way round in which it is split
  Expr dense;
  const SplitSparse* sparse;

  [[nodiscard]] Expr own_rows(Sharder& sharder) const {
    return with_near_columns(sharder.own_part(matrix, Dimension::rows),
                             sparse->near_columns->sparsity());
  }
  [[nodiscard]] RankRuns columns() const { return {sparse->rows.group, matrix.shape().cols}; }
  [[nodiscard]] Expr times(Expr left, Expr right) const {
    return product.make({Operation::matmul,
                         product->type,
                         orientation.transposed ? transposed(product.rank()) : product.rank(),
                         {left.shape().rows, right.shape().cols},
                         {left, right},
                         Symmetries{}});
  }
};

std::optional<SparseProduct> sparse_product_of(Expr x, Dimension dimension, Flip of_matrix,
                                               Placements& placements) {
  if (!x.is(Operation::matmul) || dimension == Dimension::members) {
    return std::nullopt;
  }
  const Flip orientation{.transposed = dimension == Dimension::cols};
  const Expr matrix = x[orientation.transposed ? 1 : 0].flipped(orientation).flipped(of_matrix);
  const Expr dense = x[orientation.transposed ? 0 : 1].flipped(orientation);
  const std::optional<Expr> operand = placements.sparse_operand_in(matrix);
  if (!operand || operand->flip().transposed || !ignores_columns(matrix) || !matrix.support() ||
      !placements.runs_of(dense, Dimension::rows)) {
    return std::nullopt;
  }
  return SparseProduct{x, orientation, matrix, dense, placements.sparse_of(*operand)};
}

// `terms` has a row for each line of the halo. Returns the sums of the rows that this rank has.
Expr summed_by_owners(Expr terms, Run own, const Halo& halo, Sharder& sharder) {
  Rounds& rounds = sharder.rounds;
  const ElementType type = computed_type(terms->type);
  const Shape shape{std::max<Index>(own.count, 1), terms.shape().cols};
  const RegionId all = rounds.temporary(terms.shape(), type, Dimension::rows);
  std::vector<Transfer> transfers;
  std::optional<Expr> sum;
  const auto add = [&](Expr piece, Run lines) {
    const Expr padded = remapped(piece, terms.rank(), {shape, {own.first - lines.first}});
    sum = sum ? applied(Function::add, type, {*sum, padded}) : padded;
  };
  Index place = 0;
  for (const auto& [peer, run] : halo.needed) {
    const Section lines{Dimension::rows, {std::exchange(place, place + run.count), run.count}};
    if (peer != sharder.group.rank) {
      transfers.push_back({Passing::send, all, lines, peer});
    } else {
      add(lines_of(rounds.load(all, terms.rank()), lines), run);
    }
  }
  for (const auto& [peer, run] : halo.given) {
    const RegionId room = rounds.temporary({run.count, shape.cols}, type, Dimension::rows);
    transfers.push_back({Passing::receive, room, {}, peer});
    add(rounds.load(room, terms.rank()), run);
  }
  rounds.exchange({rounds.store(terms, all)}, transfers);
  return sum ? *sum : rounds.zeros(shape, type, terms.rank());
}

}  // namespace

std::optional<Expr> sparse_product_with_halo(Expr x, Dimension dimension, Sharder& sharder) {
  const auto found = sparse_product_of(x, dimension, {}, sharder.placements);
  if (!found) {
    return std::nullopt;
  }
  const RankRuns columns = found->columns();
  const Expr left = found->own_rows(sharder);
  const Expr right =
      with_halo(sharder.part(found->dense, Cut::along(Dimension::rows, {columns.starts()})),
                {Dimension::rows, columns.own()}, found->sparse->halo, sharder);
  return found->times(left, right).flipped(found->orientation);
}

std::optional<Expr> transposed_sparse_product(Expr x, const Cut& cut, Sharder& sharder) {
  const Dimension dimension = cut.dimensions().front();
  const auto found = sparse_product_of(x, dimension, transposing, sharder.placements);
  if (!found || found->dense->facts.reads_sparse ||
      cut != Cut::along(dimension, {found->columns().starts()})) {
    return std::nullopt;
  }
  const Expr left = found->own_rows(sharder).flipped(transposing);
  const Expr right =
      sharder.part(found->dense, Cut::along(Dimension::rows, {found->sparse->rows.starts()}));
  const Expr sums = summed_by_owners(found->times(left, right), found->columns().own(),
                                     found->sparse->halo, sharder);
  return finished_result(x, {sums.flipped(found->orientation)});
}

}  // namespace lazuli::detail::sharding
