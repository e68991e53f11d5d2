#include <lazuli/codegen/passes/shard/rules.hpp>

#include <lazuli/codegen/graph/facts.hpp>

#include <numeric>

namespace lazuli::detail::sharding {
namespace rules {
namespace {

constexpr Dimension rows = Dimension::rows;
constexpr Dimension cols = Dimension::cols;
constexpr Dimension members = Dimension::members;

// The dimension along which a vector runs.
Dimension length_of(Expr vector) { return vector.rank() == Rank::row ? cols : rows; }

Links of_arrays(Expr x, Dimension dimension) {
  Links links;
  for (std::size_t k = 0; k < x->children.size(); ++k) {
    // The copy of a batch is a statement on matrices.
    const bool has_members = (x[k].rank() == Rank::batch || x[k].rank() == x.rank()) &&
                             x[k].shape().count == x.shape().count;
    if (dimension == members ? has_members : x[k].rank() != Rank::scalar) {
      links.push_back({k, dimension});
    }
  }
  return links;
}

SplitForm by_gathering(Expr /*x*/) { return {}; }

SplitForm by_members(Expr x) {
  SplitForm form;
  if (x.rank() == Rank::batch) {
    form.ways[members] = Way{of_arrays(x, members)};
  }
  return form;
}

SplitForm by_elements(Expr x) {
  SplitForm form;
  for (const Dimension dimension : all_dimensions) {
    if (x.rank() != Rank::scalar) {
      form.ways[dimension] = Way{of_arrays(x, dimension)};
    }
  }
  return form;
}

SplitForm by_search(Expr x) {
  SplitForm form = by_elements(x);
  for (const Dimension dimension : all_dimensions) {
    if (std::optional<Way>& way = form.ways[dimension]) {
      way->links = {{0, dimension}};
    }
  }
  return form;
}

SplitForm by_stack(Expr x) {
  SplitForm form = by_members(x);
  const Dimension along = x.is(Operation::hstack) ? rows : cols;
  if (extent_along(along, x.shape()) > 1) {
    form.ways[along] = Way{of_arrays(x, along)};
  }
  return form;
}

SplitForm by_repetition(Expr x) {
  SplitForm form = by_members(x);
  form.ways[rows] = form.ways[cols] = Way{};
  if (x.is(Operation::each_member)) {
    form.ways[members] = Way{{{0, length_of(x[0])}}};
  } else {
    const Dimension of_child = x[0].shape().cols > 1 ? cols : length_of(x[0]);
    form.ways[x.is(Operation::each_col) ? rows : cols] = Way{{{0, of_child}}};
  }
  return form;
}

SplitForm by_window(Expr x) {
  SplitForm form = by_members(x);
  const auto& [shape, top, left, row_step, col_step, shear] = x.get<Window>();
  const bool can_mirror = shear == 0 && !x->facts.reads_sparse;
  if (row_step > 0) {
    form.ways[rows] = Way{{{0, rows, top, row_step}}};
  } else if (row_step < 0 && can_mirror) {
    form.ways[rows] = Way{{{0, rows}}, Way::Kind::mirror};
  }
  if (col_step > 0 && shear == 0) {
    form.ways[cols] = Way{{{0, cols, left, col_step}}};
  } else if (col_step < 0 && can_mirror) {
    form.ways[cols] = Way{{{0, cols}}, Way::Kind::mirror};
  }
  return form;
}

// Both count their elements column by column, so a run of the slowest lines is one of elements.
SplitForm by_reshaping(Expr x) {
  const auto slowest = [](Expr value) {
    const Dimension of_matrix = value.shape().cols > 1 ? cols : rows;
    const Dimension dimension = value.rank() == Rank::batch ? members : of_matrix;
    return std::pair{dimension, value.shape().size() / extent_along(dimension, value.shape())};
  };
  const auto [dimension, size] = slowest(x);
  const auto [of_child, size_in_child] = slowest(x[0]);
  const Index common = std::gcd(size, size_in_child);
  SplitForm form;
  if (x.rank() != Rank::scalar && x[0].rank() != Rank::scalar) {
    form.ways[dimension] = Way{{{0, of_child, 0, size / common, size_in_child / common}}};
  }
  return form;
}

SplitForm by_shifting(Expr x) {
  SplitForm form = by_members(x);
  for (const Dimension dimension : {rows, cols}) {
    const AxisMap map = x.get<Remap>().along(dimension);
    const bool stays =
        map.offset == 0 && map.repeats == 1 &&
        extent_along(dimension, x.shape()) == extent_along(dimension, x[0].shape()) &&
        (x.is(Operation::remap) || extent_along(dimension, x[1].shape()) == 1);
    form.ways[dimension] = Way{{{0, dimension}}, stays ? Way::Kind::own_lines : Way::Kind::halo};
  }
  return form;
}

// It sends fewer bytes to sum a short result than to give every rank a longer operand.
SplitForm by_convolution(Expr x) {
  if (x[1].shape().empty() || x->facts.reads_sparse) {
    return {};
  }
  SplitForm form = by_shifting(x);
  for (const Dimension dimension : {rows, cols}) {
    const Index first = x.get<Remap>().along(dimension).offset;
    const Index lines = extent_along(dimension, x.shape());
    const Index taps = extent_along(dimension, x[1].shape());
    if (lines < taps && taps - 1 <= first &&
        first + lines <= extent_along(dimension, x[0].shape())) {
      form.ways[dimension].reset();
      form.terms.insert(form.terms.end(), {{{1, dimension}}, {{0, dimension}}});
    }
  }
  return form;
}

SplitForm by_product(Expr x) {
  SplitForm form;
  if (x.rank() != Rank::scalar) {
    form.ways[rows] = Way{{{0, rows}}};
    form.ways[cols] = Way{{{x->children.size() - 1, cols}}};
  }
  if (x->children.size() == 2) {
    form.terms = {{{0, cols}, {1, rows}}};
  }
  if (const std::optional<Flip> orientation = flip_to_least_norm(x)) {
    form.ways[flipped(rows, *orientation)] = Way{{}, Way::Kind::tall};
  }
  return form;
}

SplitForm by_distances(Expr x) {
  SplitForm form = by_members(x);
  form.ways[rows] = Way{{{0, rows}}};
  form.ways[cols] = Way{{{1, rows}}};
  return form;
}

// A term may be the product of two children, of which one is repeated.
SplitForm by_reduction(Expr x) {
  const auto through = [&](Dimension dimension) {
    Links links = of_arrays(x, dimension);
    std::erase_if(links, [&](const Link& link) {
      return extent_along(dimension, x[link.child].shape()) !=
             extent_along(dimension, x[0].shape());
    });
    return links;
  };
  SplitForm form = by_members(x);
  const ReduceTo to = x.get<Reduction>().to;
  if (x[0].rank() == Rank::batch) {
    if (to == ReduceTo::scalar) {
      form.ways[rows] = Way{{{0, members}}};
    }
  } else if (to == ReduceTo::scalar && x[0].rank() != Rank::scalar) {
    form.terms = {through(rows), through(cols)};
  } else if (to != ReduceTo::scalar) {
    form.ways[rows] = Way{through(to == ReduceTo::per_row ? rows : cols)};
    form.terms = {through(to == ReduceTo::per_row ? cols : rows)};
  }
  return form;
}

SplitForm by_scan(Expr x) {
  SplitForm form = by_members(x);
  const Dimension along = x.get<Reduction>().to == ReduceTo::per_col ? rows : cols;
  if (x.rank() != Rank::batch) {
    form.ways[along] = Way{{{0, along}}, Way::Kind::scan};
    form.ways[flipped(along, transposing)] = Way{{{0, flipped(along, transposing)}}};
  }
  return form;
}

// A bracket has a column for each line.
SplitForm by_sorting(Expr x) {
  SplitForm form = by_members(x);
  const auto& sorting = x.get<Sorting>();
  const Dimension lines = sorting.lines == per_col ? cols : rows;
  form.ways[sorting.wanted == Sorted::bracket ? cols : lines] = {{{0, lines}}};
  return form;
}

SplitForm by_signals(Expr x) {
  SplitForm form = by_members(x);
  const Signals& signals = x.get<Spectrum>().signals;
  const Dimension lines = signals.axes == Axes::cols ? cols : rows;
  if (signals.axes != Axes::both &&
      extent_along(lines, x.shape()) == extent_along(lines, x[0].shape())) {
    form.ways[lines] = Way{{{0, lines}}};
  }
  return form;
}

// Indices that do not vary along a dimension are repeated along it.
SplitForm by_picking(Expr x) {
  const Dimension picked = x.get<Picking>().dimension;
  SplitForm form;
  for (const Dimension dimension : all_dimensions) {
    const Index lines = extent_along(dimension, x.shape());
    Links links;
    if (dimension != picked) {
      links.push_back({0, dimension});
    }
    if (picked == members ? dimension == members : extent_along(dimension, x[1].shape()) == lines) {
      links.push_back({1, picked == members ? rows : dimension});
    }
    if (lines > 1) {
      form.ways[dimension] = Way{links};
    }
  }
  // It takes fewer bytes to send the lines that are picked than all of them.
  if (picked != members && x.shape().size() < x[0].shape().size() &&
      x->type != ElementType::boolean) {
    form.terms = {{{0, picked}}};
  }
  return form;
}

SplitForm by_scattering(Expr x) {
  const auto& picking = x.get<Picking>();
  SplitForm form;
  if (x[2].shape() != picking.shape || (x[1].rank() != Rank::column && x[1].rank() != Rank::row)) {
    return form;
  }
  for (const Dimension dimension : all_dimensions) {
    if (dimension != picking.dimension && extent_along(dimension, x.shape()) > 1) {
      form.ways[dimension] = Way{{{0, dimension}, {2, dimension}}};
    }
  }
  if (picking.combine != Combine::overwrite && !is_half(x->type) &&
      x->type != ElementType::boolean) {
    form.terms = {{{1, length_of(x[1])}, {2, picking.dimension}}};
  }
  return form;
}

SplitForm by_piece(Expr x) {
  SplitForm form = by_members(x);
  if (x.get<PieceOf>().piece == FactorPart::left && tall_matrix_of(x[0])) {
    form.ways[rows] = Way{{{0, rows}}, Way::Kind::tall};
  }
  return form;
}

// Without scales, the first child is Q already.
SplitForm by_given_q(Expr x) {
  SplitForm form;
  if (x[1].shape().empty()) {
    form.ways[rows] = Way{{{0, rows}}};
  }
  return form;
}

}  // namespace
}  // namespace rules

SplitForm split_form_of(Expr x) {
#define LAZULI_RULE(name) rules::by_##name,
  constexpr std::array table{LAZULI_SHARDINGS(LAZULI_RULE)};
#undef LAZULI_RULE
  if (x.shape().empty() || (!x->children.empty() && x[0].shape().empty())) {
    return {};
  }
  SplitForm form = table.at(static_cast<std::size_t>(entry_of(x->operation).sharding))(x);
  if (x.rank() == Rank::batch) {  // a member stays in one piece
    form.ways[Dimension::rows] = form.ways[Dimension::cols] = std::nullopt;
    std::erase_if(form.terms,
                  [](const Links& links) { return links.back().dimension != Dimension::members; });
  }
  return form;
}

std::optional<Expr> tall_matrix_of(Expr factors) {
  const auto* how = std::get_if<Factorisation>(&factors->parameter);
  const bool is_tall = how != nullptr &&
                       (how->method == Method::qr || finds_singular_values(how->method)) &&
                       factors.rank() != Rank::batch &&
                       factors.shape().rows >= factors.shape().cols && !factors.shape().empty();
  return is_tall ? std::optional(factors[0]) : std::nullopt;
}

std::optional<Flip> flip_to_least_norm(Expr product) {
  for (const Flip orientation : {Flip{}, transposing}) {
    if (product.is(Operation::matmul) && product.rank() != Rank::scalar) {
      const Expr inverse = product.flipped(orientation)[0];
      if (inverse.is(Operation::inverse) && inverse.flip().transposed &&
          tall_matrix_of(inverse[0])) {
        return orientation;
      }
    }
  }
  return std::nullopt;
}

}  // namespace lazuli::detail::sharding
