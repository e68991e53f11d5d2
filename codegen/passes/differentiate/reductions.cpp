// The adjoints of reductions, scans and sorts.
#include <lazuli/codegen/passes/differentiate/rules.hpp>

namespace lazuli::detail::calculus {
namespace {

Dimension along(ReduceTo lines) {
  return lines == ReduceTo::per_row ? Dimension::cols : Dimension::rows;
}

Symbol scanned(Reducer reducer, Symbol terms, ReduceTo lines) {
  return terms.expr().make({Operation::scan,
                            computed_type(terms->type),
                            terms.rank(),
                            terms.shape(),
                            {terms},
                            Reduction{reducer, lines}});
}

// From the running products, those that leave out their own element.
Symbol of_earlier_ones(Symbol running, Dimension dimension) {
  return where(positions(running, dimension) == 0, 1, shifted(running, dimension, -1));
}

// The product of the other terms of its line, without a division.
Symbol of_others(Symbol terms, ReduceTo to) {
  // A matrix keeps its shape, so that one which is split over ranks stays so.
  if (to == ReduceTo::scalar && terms.rank() == Rank::matrix) {
    const Symbol of_columns = reduced(Reducer::prod, terms, ReduceTo::per_col);
    return of_others(terms, ReduceTo::per_col) *
           spread_over(terms, ReduceTo::per_col, of_others(of_columns, to));
  }
  if (to == ReduceTo::scalar) {
    const auto [rows, cols, count] = terms.shape();
    const Symbol columns = in_shape(terms, Rank::matrix, {rows * cols, count});
    return in_shape(of_others(columns, ReduceTo::per_col), terms.rank(), terms.shape());
  }
  const auto before = [&](Symbol line) {
    return of_earlier_ones(scanned(Reducer::prod, line, to), along(to));
  };
  return before(terms) * reversed(before(reversed(terms, along(to))), along(to));
}

// The terms in which reducers.cuh writes its slopes.
struct TermSlopes {
  Expr reduction;
  ReduceTo to = reduction.get<Reduction>().to;
  Symbol a = reduction[0];
  Symbol y = spread_over(a, to, reduction);
  double count =
      static_cast<double>(a.shape().size()) / static_cast<double>(reduction.shape().size());

  [[nodiscard]] Operand of_each() const {
    using enum Reducer;
    switch (reduction.get<Reduction>().reducer) {
#define LAZULI_CASE(name, domain, yield, of_nothing, slope, ...) \
  case name:                                                     \
    return first_or_zero slope;
      LAZULI_REDUCERS(LAZULI_CASE)  // NOLINT(bugprone-branch-clone)
#undef LAZULI_CASE
    }
    return 0;
  }

  static Operand first_or_zero(const Operand& slope = 0) { return slope; }

  [[nodiscard]] Symbol is_at(Reducer finder) const {
    const Symbol place = to == ReduceTo::scalar ? positions(a, Dimension::rows) +
                                                      a.shape().rows * positions(a, Dimension::cols)
                                                : positions(a, along(to));
    return place == spread_over(a, to, reduced(finder, a, to));
  }

  // Running products can leave the range where the whole does not. Only then does it divide.
  [[nodiscard]] Symbol all_the_others() const {
    const Symbol running = of_others(a, to);
    return where((isfinite(running) && running != 0) || y == 0, running, y / a);
  }
};

// h[i] = g[i] + factor[i]*h[i + 1]. Each step doubles how far h looks, and none divides.
Symbol solved_backwards(Symbol g, Symbol factor, Dimension dimension) {
  const auto stored = [](Symbol x) { return stored_node(x, computed_type(x->type)); };
  for (Index reach = 1; reach < extent_along(dimension, g.shape()); reach *= 2) {
    g = stored(g + factor * shifted(g, dimension, reach));
    factor = stored(factor * shifted(factor, dimension, reach));
  }
  return g;
}

Symbol sorting_positions(Symbol x, Axis lines, Direction direction) {
  return x.expr().make({Operation::sort,
                        ElementType::index,
                        x.rank(),
                        x.shape(),
                        {x},
                        Sorting{x.shape(), lines, Sorted::positions, direction}});
}

}  // namespace

void through_reduction(Backward& back) {
  if (const Expr y = back.result; y[0].rank() == Rank::scalar) {
    const bool is_norm = y.get<Reduction>().reducer == Reducer::norm;
    return back.pass_moved(is_norm ? abs(y[0]).expr() : y[0],
                           [](Symbol g) { return in_shape(g, Rank::scalar, {1, 1}); });
  }
  const TermSlopes slopes{back.result};
  const bool is_even = back.adjoint.value.rank() == Rank::scalar && !back.adjoint.usage;
  const auto spread_out = [&](Symbol g) { return spread_over(slopes.a, slopes.to, g); };
  const Adjoint of_each =
      is_even ? back.adjoint : back.adjoint.moved(back.result, spread_out, Gaps::none);
  back.pass(slopes.a, of_each.chained(slopes.of_each()));
}

void through_scan(Backward& back) {
  const Expr y = back.result;
  const ReduceTo lines = y.get<Reduction>().to;
  const Dimension dimension = along(lines);
  Adjoint later = back.adjoint.moved(
      y,
      [&](Symbol g) {
        return reversed(scanned(Reducer::sum, reversed(g, dimension), lines), dimension);
      },
      Gaps::none);
  if (y.get<Reduction>().reducer == Reducer::sum) {
    return back.pass(y[0], later);
  }
  const Symbol factors = conj(shifted(back.guarded_factor(y[0]), dimension, 1));
  later.value = solved_backwards(back.guarded_adjoint(), factors, dimension);
  back.pass(y[0], later.chained(of_earlier_ones(y, dimension)));
}

// Each element takes the adjoint of the place that it went to.
void through_sort(Backward& back) {
  const Expr x = back.result[0];
  const auto& sorting = back.result.get<Sorting>();
  const ReduceTo to = sorting.lines == per_row ? ReduceTo::per_row : ReduceTo::per_col;
  const Symbol places = sorting_positions(sorting_positions(x, sorting.lines, sorting.direction),
                                          sorting.lines, ascending);
  if (sorting.wanted == Sorted::values) {
    const Picking each{x.shape(), along(to), Indices::trusted};
    return back.pass_moved(x, [&](Symbol g) {
      return x.make({Operation::pick, g->type, x.rank(), x.shape(), {g, places}, each});
    });
  }
  const auto of_end = [&](Symbol g, Index end) {
    const Symbol row =
        part(g, g.rank() == Rank::batch ? Rank::batch : Rank::row, {{1, g.shape().cols}, end});
    const Index last = extent_along(along(to), x.shape()) - 1;
    return where(places == std::min(sorting.rank + end, last), spread_over(x, to, row.t()), 0);
  };
  back.pass_moved(x, [&](Symbol g) { return of_end(g, 0) + of_end(g, 1); }, Gaps::unpicked);
}

}  // namespace lazuli::detail::calculus
