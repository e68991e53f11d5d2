#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/passes/order/candidates.hpp>
#include <lazuli/codegen/passes/order/chain.hpp>
#include <lazuli/codegen/target/costs.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/text.hpp>

#include <map>

namespace lazuli::detail {
namespace {

// The same for a value and for each of its flips.
Expr up_to_flips(Expr x) {
  return std::min(
      {x, x.flipped(transposing), x.flipped({.conjugated = true}), x.flipped(adjoining)});
}

// A real coefficient that has to stay on its factor does not change a product's symmetry.
Link unscaled(Link link) {
  while (link.value.is(Function::multiply) && coefficient_of(link.value) &&
         !is_complex(link.value[0]->type)) {
    link.value = link.value[1];
  }
  return link;
}

class Multiplier {
 public:
  Multiplier(Graph& graph, const Runs& kept, Order order)
      : graph_(graph), kept_(kept), order_(order) {}

  Expr ordered(Expr x) {
    return visits_.result_of(x, [&] { return with_order_settled(x); });
  }

 private:
  Expr with_order_settled(Expr x) {
    if (x.is(Operation::product)) {
      return x.replaced_by(whole_of(chain_of(x, Wanted::whole)));
    }
    if (x.is(Operation::product_diagonal)) {
      return x.replaced_by(diagonal_of(chain_of(x[0], Wanted::diagonal), x.unflipped()));
    }
    if (const auto side = x.is(Operation::batch_product) ? side_of_one_matrix(x) : std::nullopt) {
      return x.replaced_by(side_by_side(x, *side));
    }
    // A term and its mirror image get the same brackets, so that they stay each other's image.
    if (x.is(Function::add) && is_product_term(x[0])) {
      if (const auto symmetry = symmetry_between(x[1], x[0])) {
        const Expr term = ordered(x[1]);
        return x.with_children(
            {term.flipped(symmetry == Symmetry::symmetric ? transposing : adjoining), term});
      }
    }
    return map_children(x, [this](Expr child) { return ordered(child); });
  }

  struct Chain {
    std::vector<Link> links;
    ChainOrder order;
    ElementType written_precision;
    ElementType precision = written_precision;

    [[nodiscard]] std::size_t last() const { return links.size() - 1; }
    [[nodiscard]] std::span<const Link> run(std::size_t first, std::size_t end) const {
      return std::span(links).subspan(first, end - first + 1);
    }
  };

  [[nodiscard]] bool is_kept(std::span<const Link> run, ElementType precision) const {
    const auto is_as_long = [&](Expr kept) { return kept->children.size() == run.size(); };
    return std::ranges::any_of(kept_, is_as_long) &&
           kept_.contains(up_to_flips(value_of(run, precision, order_)));
  }

  Chain chain_of(Expr product, Wanted wanted) {
    const std::vector<Link> links = links_of(product, order_);
    const auto in = [&](Order order) {
      return ChainOrder(links, order, wanted,
                        [&](std::span<const Link> run) { return is_kept(run, product->type); });
    };
    Chain chain{links, in(order_), product->type};
    const ChainOrder written = in(Order::as_written);
    if (chain.precision == ElementType::float16 && !chain.order.splits_like(written)) {
      // Other intermediate results than the written ones may not fit float16, so they stay in
      // float. That gives up the tensor cores.
      if (product.rank() != Rank::matrix ||
          chain.order.multiplications() * tensor_core_gain < written.multiplications()) {
        chain.precision = ElementType::float32;
      } else {
        chain.order = written;
      }
    }
    if (std::ranges::count(product->children, FactorKind::identity, kind_of) > 0) {
      graph_.note(Rewrite::Kind::scaling, "an identity drops out of a product");
    }
    if (product->children.size() > 2 && !chain.order.splits_like(written)) {
      graph_.note(Rewrite::Kind::regrouping,
                  "factors are multiplied as " + chain.order.brackets(links));
    }
    return chain;
  }

  // A 16-bit result on its way into a loop is kept in float.
  Expr whole_of(const Chain& chain) {
    return run_of(chain, 0, chain.last(), computed_type(chain.precision));
  }

  // A run that the job needs again is stored, in that precision, and its later uses read it.
  Expr run_of(const Chain& chain, std::size_t first, std::size_t last,
              ElementType stored_precision) {
    if (first == last) {
      return ordered(chain.links[first].value);
    }
    if (!is_kept(chain.run(first, last), chain.written_precision)) {
      return multiplication(chain, first, last);
    }
    const Expr value = value_of(chain.run(first, last), chain.written_precision, order_);
    const ElementType type = product_type(stored_precision, value->children);
    for (const Flip flip : all_flips) {
      if (const auto known = stored_.find({value.flipped(flip), type}); known != stored_.end()) {
        return known->second.flipped(flip);
      }
    }
    const Expr stored = stored_node(multiplication(chain, first, last), type);
    return stored_.emplace(std::pair{value, type}, stored).first->second;
  }

  std::pair<Expr, Expr> halves_of(const Chain& chain, std::size_t first, std::size_t last) {
    const std::size_t middle = chain.order.middle(first, last);
    const Expr left = run_of(chain, first, middle, chain.precision);
    return {left, run_of(chain, middle + 1, last, chain.precision)};
  }

  Expr multiplication(const Chain& chain, std::size_t first, std::size_t last) {
    const auto value = [&](std::span<const Link> run) {
      return value_of(run, chain.written_precision, order_);
    };
    const std::size_t middle = chain.order.middle(first, last);
    std::vector<Link> bare;
    std::ranges::transform(chain.run(first, last), std::back_inserter(bare), unscaled);
    const Symmetries symmetries{
        symmetry_between(value(bare), value(bare)),
        symmetry_between(value(chain.run(first, middle)), value(chain.run(middle + 1, last)))};
    const auto [a, b] = halves_of(chain, first, last);
    return multiplied(a, b, chain.precision, symmetries, graph_);
  }

  // diag(AB) = sum(A % B', per_row)
  Expr diagonal_of(const Chain& chain, Expr diagonal) {
    const auto& window = diagonal.get<Window>();
    if (is_kept(chain.links, chain.written_precision)) {
      return part_of(whole_of(chain), diagonal.rank(), window);
    }
    const auto [a, b] = halves_of(chain, 0, chain.last());
    if (kind_of(a) == FactorKind::inverse || kind_of(b) == FactorKind::inverse ||
        kind_of(b) == FactorKind::identity) {
      return part_of(multiplied(a, b, chain.precision, {}, graph_), diagonal.rank(), window);
    }
    graph_.note(Rewrite::Kind::part,
                text("only the diagonal of a ", diagonal[0].shape(), " product is computed"));
    const Window terms{{diagonal.shape().size(), a.shape().cols}};
    return reduction_of(
        {part_of(a, Rank::matrix, terms), part_of(b.flipped(transposing), Rank::matrix, terms)},
        {Reducer::sum, ReduceTo::per_row}, diagonal[0]->type, diagonal.rank(), diagonal.shape());
  }

  // The factor that keeps its structure, or is factorised once, for the columns of all the members.
  static std::optional<Side> side_of_one_matrix(Expr product) {
    for (const Side side : {Side::left, Side::right}) {
      const Expr own = product[side == Side::left ? 0 : 1];
      if (own.is(Operation::batch_inverse)) {
        break;
      }
      const bool has_structure = is_diagonal(kind_of(own)) || own.is(Operation::wrap) ||
                                 is_mostly_zeros(own) || is_sparse_formula(own);
      const bool is_large = own.rank() == Rank::matrix &&
                            std::max(own.shape().rows, own.shape().cols) > largest_fused_member;
      if (kind_of(own) == FactorKind::inverse || (has_structure && is_large)) {
        return side;
      }
    }
    return std::nullopt;
  }

  // BA = (A'B')'
  Expr side_by_side(Expr product, Side side) {
    const Flip flip{.transposed = side == Side::right};
    const Expr matrix = ordered(product[flip.transposed ? 1 : 0]).flipped(flip);
    const Expr batch = ordered(product[flip.transposed ? 0 : 1]).flipped(flip);
    const auto [rows, cols, count] = batch.shape();
    const Expr wide = batch.make(
        {Operation::side_by_side, batch->type, Rank::matrix, {rows, cols * count}, {batch}});
    const Expr result = multiplied(matrix, wide, product->type, {}, graph_);
    return batch
        .make({Operation::as_members,
               result->type,
               Rank::batch,
               {result.shape().rows, cols, count},
               {result}})
        .flipped(flip);
  }

  Graph& graph_;
  const Runs& kept_;
  Order order_;
  std::map<std::pair<Expr, ElementType>, Expr> stored_;
  Visits visits_;
};

}  // namespace

std::multiset<Expr> runs_in(Expr value, Order order) {
  std::multiset<Expr> runs;
  std::map<Expr, int> visits;
  const auto visit = [&](const auto& self, Expr x) -> void {
    if (++visits[x] > 2) {
      return;  // its runs are known to repeat
    }
    const std::vector<Link> links =
        x.is(Operation::product) ? links_of(x, order) : std::vector<Link>{};
    for (std::size_t first = 0; first < links.size(); ++first) {
      // Without a dense factor, a run would be a diagonal or an explicit inverse.
      bool has_dense = kind_of(links[first].value) == FactorKind::dense;
      for (std::size_t last = first + 1; last < links.size(); ++last) {
        has_dense = has_dense || kind_of(links[last].value) == FactorKind::dense;
        if (has_dense) {
          runs.insert(up_to_flips(
              value_of(std::span(links).subspan(first, last - first + 1), x->type, order)));
        }
      }
    }
    for (const Expr child : x->children) {
      self(self, child);
    }
  };
  visit(visit, value);
  return runs;
}

Graph with_multiplications(Graph graph, const Runs& kept, Order order) {
  Multiplier multiplier(graph, kept, order);
  for (Store& store : graph.stores) {
    store.value = multiplier.ordered(store.value);
  }
  return graph;
}

}  // namespace lazuli::detail
