#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/stream/streamable.hpp>
#include <lazuli/codegen/target/streaming.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

using Sink = Streaming::Sink;

// Several results share a table of doubles, which holds floats and positions exactly.
constexpr ElementType table_type = ElementType::float64;

Expr columns_of(Expr table, Index first, Index count, Rank rank, ElementType type) {
  const auto [rows, cols, members] = table.shape();
  return cast_to(type, part_of(table, table.rank() == Rank::batch ? Rank::batch : rank,
                               {{rows, count, members}, 0, first}));
}

// Each rule takes a node, and gives its value from a `streamed` node if it can.
class Streamer {
 public:
  explicit Streamer(const Planning& planning)
      : is_forced_(planning.machine.streams == Streams::wherever_possible),
        block_bytes_(planning.machine.block_bytes) {}

  // The first round finds which reducers have the same terms, and so can share a kernel. It also
  // finds the products whose uses would round differently, where that matters.
  Graph streamed(const Graph& graph) {
    Graph result = rewritten(graph);
    if (!kernels_.empty()) {
      const std::set<Expr> picked = products_picked_from(graph);
      do {  // NOLINT(cppcoreguidelines-avoid-do-while): a round that excludes nothing is the last
        kernels_.clear();
        result = rewritten(graph);
      } while (excludes_any(picked, result));
    }
    return result;
  }

 private:
  // Exchanging the factors changes the last bits, and so does any other kernel.
  bool excludes_any(const std::set<Expr>& products, const Graph& result) {
    const std::vector<Expr> left = nodes_of(result);
    const std::size_t before = excluded_.size();
    for (const auto& [product, kernels] : kernels_) {
      const Expr transposed = product.flipped(transposing);
      const auto is_left = [&](Expr x) { return std::ranges::count(left, x.unflipped()) > 0; };
      const bool differs =
          is_left(product) || is_left(transposed) ||
          (transposed == product ? kernels.size() > 1 : kernels_.contains(transposed));
      if (differs && products.contains(product)) {
        excluded_.insert({product, transposed});
      }
    }
    return excluded_.size() > before;
  }

  Expr kernel(const Streamable& matrix, const Streaming& streaming, ElementType type, Index cols,
              std::optional<Expr> second = {}) {
    return *kernels_[matrix.product]
                .insert(streamed_node(matrix, streaming, type, cols, second))
                .first;
  }

  Graph rewritten(Graph graph) {
    for (Store& store : graph.stores) {
      store.value = rewritten_from_root(store.value, [&](Expr x) {
        std::optional<Expr> value;
        for (const auto rule :
             {&Streamer::of_rows, &Streamer::of_all, &Streamer::multiplied, &Streamer::best}) {
          value = value ? value : (this->*rule)(x);
        }
        return value;
      });
    }
    return graph;
  }

  std::optional<Expr> of_rows(Expr x) {
    const std::optional<RowReduction> reduction = as_row_reduction(x);
    return reduction ? reduced(*reduction) : std::nullopt;
  }

  std::optional<Expr> of_all(Expr x) {
    const std::optional<Streamable> matrix =
        x.is(Operation::reduce) ? streamable(x[0]) : std::nullopt;
    return matrix && !is_left_to_pairs(*matrix) ? through_lines(x) : std::nullopt;
  }

  std::optional<Expr> multiplied(Expr x) {
    if (!x.is(Operation::matmul) && !x.is(Operation::batch_product)) {
      return std::nullopt;
    }
    for (const Flip flip : {Flip{}, transposing}) {
      const Expr weights = x[flip.transposed ? 1 : 0].flipped(flip);
      const Expr second = x[flip.transposed ? 0 : 1].flipped(flip);
      if (is_plain_factor(second, x) && weights.shape().count == x.shape().count) {
        if (const std::optional<Expr> product = times(weights, second, x->type)) {
          return with_rank(product->flipped(flip), x.rank());
        }
      }
    }
    return std::nullopt;
  }

  std::optional<Expr> times(Expr weights, Expr second, ElementType type) {
    const std::optional<Expr> exponents = under_softmax(weights);
    const Index width = second.shape().cols;
    if (second.rank() == Rank::column && weights.rank() == Rank::matrix && !exponents) {
      const Expr terms = applied(Function::multiply, type,
                                 {weights, spread(second, per_col, Rank::matrix, weights.shape())});
      return reduced({Reducer::sum, computed_type(type), terms});
    }
    const auto matrix = streamable(cast_to(ElementType::float32, exponents.value_or(weights)));
    if (!matrix || matrix->product->type != type || !can_stream(type, matrix->depth(), width)) {
      return std::nullopt;
    }
    return kernel(*matrix, {exponents ? Sink::product_of_softmax : Sink::product}, type, width,
                  second);
  }

  // The best elements come with their positions.
  std::optional<Expr> best(Expr x) {
    const std::optional<RowSort> sort = as_row_sort(x);
    if (!sort || sort->sorting.wanted != Sorted::positions ||
        computed_type(sort->terms->type) != ElementType::float32 ||
        sort->sorting.shape.rows > most_kept_while_streaming) {
      return std::nullopt;
    }
    const std::optional<Streamable> matrix = streamable(sort->terms);
    if (!matrix) {
      return std::nullopt;
    }
    const Index kept = sort->sorting.shape.rows;
    const Expr table = kernel(*matrix, {.sink = Sink::best, .direction = sort->sorting.direction},
                              table_type, 2 * kept);
    return columns_of(table, sort->picked ? kept : 0, kept, Rank::matrix, x->type)
        .flipped(sort->picked.value_or(Flip{}) * transposing);
  }

  std::optional<Expr> reduced(const RowReduction& reduction) {
    const auto [reducer, working, terms] = reduction;
    if (reducer == Reducer::mean && !is_complex(working)) {
      // A sum in float could overflow where the mean does not.
      const ElementType wide = terms->type == ElementType::float16 ? working : ElementType::float64;
      const std::optional<Expr> sums = reduced({Reducer::sum, wide, terms});
      const Expr count = scalar_beside(terms, static_cast<double>(terms.shape().cols), wide);
      return sums ? std::optional(cast_to(working, applied(Function::divide, wide, {*sums, count})))
                  : std::nullopt;
    }
    const auto shifted = reducer == Reducer::sum ? as_shifted_exponentials(terms) : std::nullopt;
    if (!shifted) {
      return in_a_table(reducer, cast_to(working, terms));
    }
    const std::optional<Expr> sums = in_a_table(Reducer::exp_sum, cast_to(working, shifted->terms));
    // As it was written, an infinite maximum gives NaN.
    const Expr zero = applied(Function::subtract, working, {shifted->largest, shifted->largest});
    return !sums || shifted->is_guarded ? sums : applied(Function::add, working, {*sums, zero});
  }

  std::optional<Expr> in_a_table(Reducer reducer, Expr terms) {
    const std::optional<Streamable> matrix = streamable(terms);
    if (!matrix || is_left_to_pairs(*matrix)) {
      return std::nullopt;
    }
    const ElementType type = reduced_type(reducer, terms->type);
    std::vector<Reducer>& all = reducers_[terms];
    const auto column = static_cast<Index>(find_or_append(all, reducer));
    if (all.size() == 1 || all.size() > most_accumulators || is_integer(terms->type)) {
      return kernel(*matrix, {Sink::reducers, {reducer}}, type, 1);
    }
    const Expr table = kernel(*matrix, {Sink::reducers, all}, table_type, std::ssize(all));
    return columns_of(table, column, 1, Rank::column, type);
  }

  [[nodiscard]] std::optional<Streamable> streamable(Expr matrix) const {
    const bool is_large = is_forced_ || matrix.shape().size() >= least_elements_to_stream;
    const std::optional<Streamable> found = is_large ? as_streamable(matrix) : std::nullopt;
    return found && !excluded_.contains(found->product) && !needs_blocks(matrix) ? found
                                                                                 : std::nullopt;
  }

  // The kernel makes one product. Any other in the formula would have to be stored.
  [[nodiscard]] bool needs_blocks(Expr matrix) const {
    const Index bytes = matrix.shape().size() * size_of(computed_type(matrix->type));
    return bytes > fewest_blocks * block_bytes_ && products_in(matrix).size() > 1;
  }

  [[nodiscard]] bool is_left_to_pairs(const Streamable& matrix) const {
    return !is_forced_ && matrix.product.rank() == Rank::matrix && !is_half(matrix.product->type) &&
           matrix.depth() <= deepest_left_to_pairs;
  }

  // A matrix of one column is no vector.
  static Expr with_rank(Expr x, Rank rank) {
    return x.rank() == rank ? x : part_of(x, rank, {x.shape()});
  }

  bool is_forced_;
  Index block_bytes_;
  std::map<Expr, std::vector<Reducer>> reducers_;
  std::map<Expr, std::set<Expr>> kernels_;  // for each product
  std::set<Expr> excluded_;
};

}  // namespace

Graph stream(Graph graph, const Planning& planning, Judge judge) {
  if (!planning.allows_gpu_kernels() || !planning.machine.has_warpgroups ||
      planning.order == Order::as_written) {
    return graph;
  }
  Graph streamed = Streamer(planning).streamed(graph);
  if (std::ranges::equal(graph.stores, streamed.stores, {}, &Store::value, &Store::value)) {
    return graph;
  }
  streamed.note(Rewrite::Kind::streaming, "a product is used a tile at a time, and never stored");
  const Estimate stored = judge(graph, planning);
  const bool must_shrink = planning.machine.streams == Streams::wherever_possible ||
                           planning.room == Room::scarce ||
                           stored.largest_temporary > largest_product_to_store;
  return must_shrink || judge(streamed, planning).is_faster_than(stored) ? streamed : graph;
}

}  // namespace lazuli::detail
