#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/block/huge.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

bool reduces_rows_of_a_huge_matrix(Expr root, HugeProducts& huge) {
  return std::ranges::any_of(nodes_of({&root, 1}), [&](Expr x) {
    return as_row_reduction(x) && x.is(Operation::reduce) &&
           x.get<Reduction>().to == ReduceTo::per_row && huge.is_huge(x[0]);
  });
}

class Blocker {
 public:
  Blocker(Graph& graph, Index block_bytes) : graph_(graph), block_bytes_(block_bytes) {}

  // x as a stack of blocks, if each of its rows or columns comes from one line of a huge matrix.
  std::optional<Expr> in_blocks(Expr x) {
    if (!huge_.depends_on_one(x)) {
      return std::nullopt;
    }
    return remembered(known_, x, [&] { return as_a_stack(x); });
  }

  // Blocks of rows and blocks of columns may round a product differently. Distances do not.
  [[nodiscard]] bool cuts_both_ways(Expr product) const {
    const Expr transposed = product.flipped(transposing);
    return !product.is(Operation::distances) && sliced_.contains(product) &&
           sliced_.count(transposed) > (transposed == product ? 1 : 0);
  }

  // No kernel can stream such a formula, and storing its products would multiply the memory.
  [[nodiscard]] bool cuts_several_products() const { return cuts_several_; }

 private:
  std::optional<Expr> as_a_stack(Expr x) {
    if (const std::optional<RowSort> sort = as_row_sort(x);
        sort && huge_.is_huge(sort->terms) && is_much_smaller(x, sort->terms)) {
      return sorted_in_blocks(*sort);
    }
    if (x.is(Operation::reduce) && x.get<Reduction>().to == ReduceTo::scalar &&
        huge_.is_huge(x[0])) {
      const bool has_partial_results =
          x.rank() == Rank::scalar && !finds_position(x.get<Reduction>().reducer);
      return has_partial_results ? from_partial_results(x) : through_lines(x);
    }
    if (x.rank() == Rank::scalar) {
      return std::nullopt;
    }
    for (const Flip flip : {Flip{}, transposing}) {
      if (const auto behind = huge_.behind_rows_of(x.flipped(flip))) {
        return stacked(flip, x.rank(), *behind, [&](Slice slice) {
          const std::optional<Expr> rows = rows_of(x.flipped(flip), slice, huge_);
          return rows ? std::optional(rows->flipped(flip)) : std::nullopt;
        });
      }
    }
    return std::nullopt;
  }

  // Stacks what block_of(slice) gives for each slice of the matrix's rows: side by side if the flip
  // transposes, and else one above the other.
  template <class BlockOf>
  std::optional<Expr> stacked(Flip flip, Rank rank, Expr matrix, const BlockOf& block_of) {
    const Index rows = matrix.shape().rows;
    const Index step = rows_of_a_block(bytes_of_a_row(matrix), block_bytes_);
    if (rows <= step) {
      return std::nullopt;
    }
    std::vector<Expr> blocks;
    Index length = 0;
    for (Index top = 0; top < rows; top += step) {
      const std::optional<Expr> block = block_of(Slice{top, std::min(step, rows - top), ++slices_});
      // A part of the whole would still store the product.
      if (!block || block->is(Operation::part)) {
        return std::nullopt;
      }
      length += blocks.emplace_back(*block).flipped(flip).shape().rows;
    }
    const std::set<Expr> products = products_in(matrix);
    sliced_.insert(products.begin(), products.end());
    cuts_several_ = cuts_several_ || products.size() > 1;
    graph_.note(Rewrite::Kind::blocking,
                text("a product of ", matrix.shape().size(), " elements is computed in ",
                     blocks.size(), " blocks"));
    Shape shape = blocks.front().shape();
    (flip.transposed ? shape.cols : shape.rows) = length;
    // A long sum would overflow 16 bits on its way to a later formula.
    const ElementType type = computed_type(blocks.front()->type);
    return matrix.make({flip.transposed ? Operation::hstack : Operation::vstack, type, rank, shape,
                        std::move(blocks)});
  }

  // The reducer combines the results of the blocks, and a mean weighs them. Columns lie along
  // memory, but a tall matrix has too few, and a softmax along rows needs those whole.
  std::optional<Expr> from_partial_results(Expr x) {
    const Reduction reduction = x.get<Reduction>();
    const bool is_mean = reduction.reducer == Reducer::mean;
    const auto [rows, cols, count] = x[0].shape();
    const Flip flip{.transposed = rows <= 2 * cols && !reduces_rows_of_a_huge_matrix(x, huge_)};
    const Expr matrix = x[0].flipped(flip);
    const auto stack = stacked({}, Rank::column, matrix, [&](Slice slice) -> std::optional<Expr> {
      const std::optional<Expr> lines = rows_of(matrix, slice, huge_);
      if (!lines) {
        return std::nullopt;
      }
      const Expr partial = x.with_children({lines->flipped(flip)});
      const double share =
          static_cast<double>(slice.count) / static_cast<double>(matrix.shape().rows);
      return is_mean ? applied(Function::multiply, x->type,
                               {partial, scalar_beside(x, share, real_type(x->type))})
                     : partial;
    });
    const Reduction outer{is_mean ? Reducer::sum : reduction.reducer, ReduceTo::scalar,
                          reduction.label};
    return stack ? std::optional(reduction_of({*stack}, outer, x->type, Rank::scalar, {1, 1}))
                 : std::nullopt;
  }

  // The best elements come from the same blocks as their positions, so each is computed once.
  std::optional<Expr> sorted_in_blocks(const RowSort& sort) {
    RowSort of_positions = sort;
    of_positions.picked.reset();
    const std::optional<Expr> stack = remembered(known_sorts_, of_positions.node(), [&] {
      return stacked(transposing, sort.terms.rank(), sort.terms, [&](Slice slice) {
        const std::optional<Expr> rows = rows_of(sort.terms, slice, huge_);
        return rows ? std::optional(RowSort{sort.sorting, sort.type, *rows}.node()) : std::nullopt;
      });
    });
    if (!stack || !sort.picked) {
      return stack;
    }
    std::vector<Expr> blocks;
    for (const Expr sorted : (*stack)->children) {
      RowSort block = as_row_sort(sorted).value();
      block.picked = sort.picked;
      blocks.push_back(block.node().flipped(*sort.picked));
    }
    return stack->make({sort.picked->transposed ? Operation::vstack : Operation::hstack,
                        sort.terms->type, stack->rank(), stack->flipped(*sort.picked).shape(),
                        std::move(blocks)});
  }

  Graph& graph_;
  Index block_bytes_;
  HugeProducts huge_{fewest_blocks * block_bytes_};
  std::map<Expr, std::optional<Expr>> known_;
  std::map<Expr, std::optional<Expr>> known_sorts_;
  std::multiset<Expr> sliced_;  // products, for each stack
  std::size_t slices_ = 0;
  bool cuts_several_ = false;
};

}  // namespace

Graph block(Graph graph, const Planning& planning, Judge judge) {
  Graph blocked = graph;
  Blocker blocker(blocked, planning.machine.block_bytes);
  for (Store& store : blocked.stores) {
    store.value = rewritten_from_root(store.value, [&](Expr x) { return blocker.in_blocks(x); });
  }
  if (std::ranges::equal(graph.stores, blocked.stores, {}, &Store::value, &Store::value) ||
      std::ranges::any_of(products_picked_from(graph),
                          [&](Expr product) { return blocker.cuts_both_ways(product); })) {
    return graph;
  }
  const Estimate whole = judge(graph, planning);
  const Estimate in_blocks = judge(blocked, planning);
  const bool must_shrink = planning.room == Room::scarce || blocker.cuts_several_products() ||
                           whole.largest_temporary > largest_product_to_store;
  const bool shrinks = whole.largest_temporary > 0 &&
                       fewest_blocks * in_blocks.largest_temporary <= whole.largest_temporary;
  return shrinks && (must_shrink || in_blocks.micros <= most_loss_by_blocks * whole.micros)
             ? blocked
             : graph;
}

}  // namespace lazuli::detail
