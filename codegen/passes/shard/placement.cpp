#include <lazuli/codegen/passes/shard/placement.hpp>

#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/rows.hpp>
#include <lazuli/core/sparse/split.hpp>

namespace lazuli::detail::sharding {
namespace {

bool is_a_product(Expr x) { return entry_of(x->operation).sharding == Sharding::product; }

// Of a node whose rows come from the Q of a tall matrix.
Expr tall_factors_in(Expr x) {
  const std::optional<Flip> orientation = flip_to_least_norm(x);
  return orientation ? x.flipped(*orientation)[0][0] : x[0];
}

// A run of its lines would be dense, or would need all of a solve.
bool resists_splitting(Expr x) {
  return x->facts.reads_sparse || x.band() || x.is(Operation::wrap) ||
         kind_of(x) != FactorKind::dense;
}

// A formula may compare such a product with its own least element, which needs the same bits.
std::set<Expr> products_to_compute_once(const Graph& graph) {
  std::multiset<Expr> uses;
  const auto use = [&](Expr x) {
    for (const Expr product : products_in(x)) {
      uses.insert({product, product.flipped(transposing)});
    }
  };
  std::ranges::for_each(roots_of(graph), use);
  for (const Expr x : nodes_of(graph)) {
    if (!x.is(Role::pointwise)) {
      std::ranges::for_each(x->children, use);
    }
  }
  std::set<Expr> picked = products_picked_from(graph);
  std::erase_if(picked, [&](Expr product) {
    return uses.count(product) <= (product == product.flipped(transposing) ? 2 : 1);
  });
  return picked;
}

// Work that has to gather still gives a split result, if it keeps the rows of a split operand.
// Factors that the vendor solves with stay whole.
bool keeps_rows(Expr x) {
  const auto* piece = std::get_if<PieceOf>(&x->parameter);
  return x.is(Role::pointwise) || x.is(Role::formula) || x.is(Role::routine) ||
         x.is(Operation::gradient) || x.is(Operation::part) || x.is(Operation::scan) ||
         x.is(Operation::transform) || x.is(Operation::inverse) ||
         (piece != nullptr && piece->piece == FactorPart::left &&
          (piece->method == Method::qr || piece->method == Method::svd) &&
          x.shape().rows >= x.shape().cols);
}

}  // namespace

bool may_fail_alone(Expr x) {
  const bool solves =
      x.is(Operation::batch_product) && std::ranges::any_of(x->children, [](Expr factor) {
        return factor.is(Operation::batch_inverse);
      });
  return solves || x.is(Function::unless_overflow) || x.is(Operation::batch_inverse) ||
         x.is(Operation::batch_factor) ||
         (x.rank() == Rank::batch && (x.is(Operation::factorise) || x.is(Operation::piece)));
}

Placements::Placements(const Graph& graph)
    : graph_(graph), computed_once_(products_to_compute_once(graph)) {
  for (const Expr x : nodes_of(graph)) {
    const auto* piece = std::get_if<PieceOf>(&x->parameter);
    if (piece != nullptr && piece->method == Method::qr && piece->piece == FactorPart::right) {
      with_q_.insert(x[0]);
    }
  }
}

const SplitForm& Placements::form_of(Expr x) {
  const auto known = forms_.find(x);
  return known != forms_.end() ? known->second : forms_.emplace(x, split_form_of(x)).first->second;
}

const Region::Split* Placements::split_of(Expr operand) const {
  const auto* load = std::get_if<Load>(&operand->parameter);
  return load != nullptr ? (*graph_.aliases)[load->region].region->split() : nullptr;
}

const SplitSparse* Placements::sparse_of(Expr x) const {
  const Wrapper* wrapper = wrapper_of(x);
  return wrapper != nullptr && wrapper->kind.scheme == StorageScheme::sparse
             ? argument_at<const SparseOperand*>(graph_.job, wrapper->rows.matrix)->matrix->split()
             : nullptr;
}

std::optional<Expr> Placements::sparse_operand_in(Expr x) {
  return remembered(sparse_operands_, x, [&]() -> std::optional<Expr> {
    if (sparse_of(x) != nullptr) {
      return x;
    }
    std::set<std::optional<Expr>> found;
    for (const Expr child : x->children) {
      if (child->facts.reads_sparse && x.is(Role::pointwise)) {
        const std::optional<Expr> inner = sparse_operand_in(child);
        found.insert(inner ? std::optional(inner->flipped(x.flip())) : std::nullopt);
      }
    }
    return found.size() == 1 ? *found.begin() : std::nullopt;
  });
}

bool Placements::suits_a_ring(Expr x) {
  return !x->facts.reads_sparse && std::ranges::none_of(products_in(x), [&](Expr product) {
    return computed_once_.contains(product);
  });
}

std::optional<Starts> Placements::runs_of(Expr x, Dimension dimension) {
  const std::pair key{x.unflipped(), flipped(dimension, x.flip())};
  const auto known = runs_.find(key);
  return known != runs_.end() ? known->second : runs_[key] = find_runs(key.first, key.second);
}

// One line that lies on one rank is no reason to leave the others idle.
std::optional<Dimension> Placements::split_dimension_of(Expr x) {
  std::optional<Dimension> found;
  for (const Dimension dimension : all_dimensions) {
    if (runs_of(x, dimension) && (!found || extent_along(*found, x.shape()) == 1)) {
      found = dimension;
    }
  }
  return found;
}

std::optional<Starts> Placements::find_runs(Expr x, Dimension dimension) {
  if (const Region::Split* split = split_of(x)) {
    const Dimension dealt = split->dealt == Dealt::members ? Dimension::members : Dimension::rows;
    const bool has_runs = dimension == dealt && !x.shape().empty();
    return has_runs ? std::optional(split->runs.starts()) : std::nullopt;
  }
  if (const SplitSparse* sparse = sparse_of(x)) {
    return dimension == Dimension::rows && !x.shape().empty() ? std::optional(sparse->rows.starts())
                                                              : std::nullopt;
  }
  const std::optional<Way>& way = form_of(x).ways[dimension];
  const Index lines = extent_along(dimension, x.shape());
  if (!way || (is_a_product(x) && lines == 1)) {
    return std::nullopt;
  }
  std::optional<Starts> starts = way->kind == Way::Kind::tall
                                     ? runs_of(tall_factors_in(x)[0], Dimension::rows)
                                     : runs_through(x, way->links, lines);
  // Where the lines are not the child's own, its runs could leave most of them to one rank.
  const bool moves_lines = way->kind == Way::Kind::mirror || way->kind == Way::Kind::halo;
  if (starts && moves_lines && lines != extent_along(dimension, x[0].shape())) {
    starts = RankRuns{group_of(graph_.job), lines}.starts();
  }
  return starts && fits(x, *way, dimension, *starts) ? starts : std::nullopt;
}

// The rows of a sparse matrix stay where they are, so its runs come before any others.
std::optional<Starts> Placements::runs_through(Expr x, const Links& links, Index lines) {
  std::optional<Starts> found;
  for (const auto& [child, dimension, offset, times, per] : links) {
    std::optional<Starts> starts = runs_of(x[child], dimension);
    if (starts && (!found || x[child]->facts.reads_sparse)) {
      for (Index& start : *starts) {
        const Index steps = (std::max<Index>(start - offset, 0) + times - 1) / times;
        start = std::min(steps * per, lines);
      }
      starts->back() = lines;
      found = std::move(starts);
    }
  }
  return found;
}

// A factor is cut only if it is dense, or split already. A split sparse one has to be.
bool Placements::allows(Expr product, const Links& links) {
  for (std::size_t k = 0; k < product->children.size(); ++k) {
    const Expr factor = product[k];
    const auto link = std::ranges::find(links, k, &Link::child);
    const bool is_split_sparse = factor->facts.reads_sparse && split_dimension_of(factor);
    const bool is_allowed =
        link == links.end()
            ? !is_split_sparse
            : !resists_splitting(factor) || (is_split_sparse && runs_of(factor, link->dimension));
    if (!is_allowed) {
      return false;
    }
  }
  return true;
}

bool Placements::fits(Expr x, const Way& way, Dimension dimension, const Starts& starts) {
  const auto divides = [&](const Link& link) {
    const auto is_whole = [&](Index start) { return start % link.per == 0; };
    return entry_of(x->operation).sharding != Sharding::reshaping ||
           (!has_empty_run(starts) && std::ranges::all_of(starts, is_whole));
  };
  const auto stays_sparse = [&](const Link& link) {
    const Expr child = x[link.child];
    return !child->facts.reads_sparse || runs_of(child, link.dimension);
  };
  if (way.kind == Way::Kind::tall) {
    return is_a_product(x) || x.get<PieceOf>().method != Method::qr || forms_q(x[0]);
  }
  if (!std::ranges::all_of(way.links, divides) || !std::ranges::all_of(way.links, stays_sparse) ||
      (is_a_product(x) && !allows(x, way.links))) {
    return false;
  }
  // A line that is thrown away must not fail, and a failure can have only one first member.
  return !may_fail_alone(x) ||
         (!has_empty_run(starts) &&
          (x.is(Function::unless_overflow) || dimension != Dimension::members ||
           (failing_members_ = failing_members_.value_or(starts)) == starts));
}

const Way* Placements::way_for(Expr x, Dimension dimension, const Starts& starts) {
  const std::optional<Way>& way = form_of(x).ways[dimension];
  if (!way) {
    return nullptr;
  }
  const auto is_sparse = [](Expr child) { return child->facts.reads_sparse; };
  const std::optional<Starts> own = runs_of(x, dimension);
  const bool cannot_move =
      way->kind >= Way::Kind::scan || std::ranges::any_of(x->children, is_sparse);
  if ((cannot_move && own != starts) || (way->kind != Way::Kind::own_lines && !own)) {
    return nullptr;
  }
  return fits(x, *way, dimension, starts) ? &*way : nullptr;
}

std::optional<SplitTerms> Placements::split_terms_of(Expr x) {
  std::optional<SplitTerms> found;
  for (const Links& links : form_of(x).terms) {
    const Index lines = extent_along(links.front().dimension, x[links.front().child].shape());
    std::optional<Starts> starts = runs_through(x, links, lines);
    if (starts && (!found || found->starts.back() == 1) && (!is_a_product(x) || allows(x, links))) {
      found = {links, std::move(*starts)};
    }
  }
  return found;
}

}  // namespace lazuli::detail::sharding

namespace lazuli::detail {

bool has_split_result(const Assignment& assignment) {
  const Graph graph = import_job({&assignment, 1});
  if (graph.stores.empty() || graph.stores[0].value.rank() == Rank::scalar) {
    return false;
  }
  sharding::Placements placements(graph);
  std::map<Expr, bool> known;
  const auto is_split = [&](const auto& self, Expr x) -> bool {
    return remembered(known, x, [&] {
      const Dimension dealt = x.rank() == Rank::batch ? Dimension::members : Dimension::rows;
      const Index lines = extent_along(dealt, x.shape());
      const auto has_its_lines = [&](Expr child) {
        child = child.flipped(x.flip());
        return (child.rank() == Rank::batch ? child.shape().count : child.shape().rows) == lines &&
               self(self, child);
      };
      const auto children =
          std::span(x->children).first(x.is(Operation::gradient) ? 1 : x->children.size());
      return placements.runs_of(x, dealt) ||
             (placements.split_of(x) != nullptr && !x.flip().transposed) ||
             ((sharding::keeps_rows(x) || x.rank() == Rank::batch ||
               is_determinant(x->operation)) &&
              !placements.split_terms_of(x.unflipped()) &&
              std::ranges::any_of(children, has_its_lines));
    });
  };
  const Expr value = with_plane_convolutions(graph.stores[0].value, placements);
  return value.rank() != Rank::row && is_split(is_split, value);
}

}  // namespace lazuli::detail
