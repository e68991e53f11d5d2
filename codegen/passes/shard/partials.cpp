// Reductions, products and scans whose terms lie on several ranks.
#include <lazuli/codegen/passes/shard/sharder.hpp>

namespace lazuli::detail::sharding {
namespace {

constexpr ElementType whole_number_type = ElementType::index;

// A product is a sum, and so is a mean once its parts are weighed.
Reducer reducer_for_partials(Expr x) {
  const auto* reduction = std::get_if<Reduction>(&x->parameter);
  const Reducer own = reduction != nullptr ? reduction->reducer : Reducer::sum;
  if (finds_position(own)) {
    return own == Reducer::argmin ? Reducer::min : Reducer::max;
  }
  return own == Reducer::mean ? Reducer::sum : own;
}

Expr with_number(Function function, Expr x, Index number) {
  return applied(function, whole_number_type,
                 {x, scalar_beside(x, static_cast<double>(number), whole_number_type)});
}

// Over a whole matrix, positions count column by column.
Expr position_among_all(Expr x, Expr own, Dimension cut, Index first) {
  const Index rows = x[0].shape().rows;
  const Index own_rows = own[0].shape().rows;
  if (x.get<Reduction>().to != ReduceTo::scalar || cut == Dimension::cols) {
    return with_number(Function::add, own,
                       x.get<Reduction>().to == ReduceTo::scalar ? first * rows : first);
  }
  const Expr skipped = with_number(Function::multiply,
                                   with_number(Function::quotient, own, own_rows), rows - own_rows);
  return with_number(Function::add, applied(Function::add, whole_number_type, {own, skipped}),
                     first);
}

// Each table has a row for each result, and a column for each set of terms.
Partials merged_tables(Expr x, const Partials& tables) {
  const Expr values = tables.front();
  const Shape shape{values.shape().rows, 1};
  const auto reduced = [&](Reducer reducer, Expr table) {
    const ReduceTo to = x.rank() == Rank::scalar ? ReduceTo::scalar : ReduceTo::per_row;
    return reduction_of({table}, {reducer, to, x.get<Reduction>().label}, table->type, x.rank(),
                        shape);
  };
  const Expr best = reduced(reducer_for_partials(x), values);
  if (tables.size() == 1) {
    return {best};
  }
  // A NaN is the best of all, and of equal elements the first counts.
  const Expr repeated =
      x.rank() == Rank::scalar ? best : spread(best, per_row, Rank::matrix, values.shape());
  const Expr is_best = applied(Function::logical_or, ElementType::boolean,
                               {applied(Function::equal, values->type, {values, repeated}),
                                applied(Function::not_equal, values->type, {values, values})});
  return {best, reduced(Reducer::min, applied(Function::where, whole_number_type,
                                              {is_best, tables.back(),
                                               scalar_beside(x, 0x1p62, whole_number_type)}))};
}

// Each rank adds its own terms to zeros, and leaves out those whose index is out of range. The
// check of the indices then travels with the sums, and is made when those are read.
Expr scattered_over_ranks(Expr x, const SplitTerms& terms, Sharder& sharder) {
  GraphNode node = x.node();
  node.children = {constant_like(x[0], 0), x[1], x[2]};
  std::get<Picking>(node.parameter).indices = Indices::trusted;
  const Expr unchecked = x.make(std::move(node));
  Expr sums = sharder.combined(
      Passing::sum, sharder.on_parts(unchecked, {}, &terms, {terms.starts}), terms.starts);
  if (const auto& picking = x.get<Picking>(); picking.indices == Indices::checked) {
    const Expr all = positions_beside(x, extent_along(picking.dimension, x.shape()));
    sums = x.make({Operation::pick,
                   x->type,
                   x.rank(),
                   x.shape(),
                   {sums, all.flipped({.transposed = picking.dimension == Dimension::cols}),
                    sharder.whole(x->children.back())},
                   Picking{x.shape(), picking.dimension}});
  }
  return applied(Function::add, x->type, {sharder.whole(x[0]), sums});
}

// Each rank gives the elements that it has. For the others it gives -0, which changes no sum. That
// is picked too, so every rank checks all the indices.
Expr picked_over_ranks(Expr x, const SplitTerms& terms, Sharder& sharder) {
  const Dimension dimension = x.get<Picking>().dimension;
  const Run own = run_of(terms.starts, sharder.group.rank);
  GraphNode node = x.node();
  node.children.front() = constant_like(x[0], -0.0);
  for (Expr& child : std::span(node.children).subspan(1)) {
    child = sharder.whole(child);
  }
  const Expr others = x.make(node);
  const Expr indices = with_number(Function::subtract, node.children[1], own.first);
  const Expr nearest = with_number(Function::min, with_number(Function::max, indices, 0),
                                   std::max<Index>(own.count, 1) - 1);
  node.children = {sharder.part(x[0], Cut::along(dimension, {terms.starts})), nearest};
  std::get<Picking>(node.parameter).indices = Indices::trusted;
  Expr is_own = applied(Function::equal, whole_number_type, {indices, nearest});
  if (is_own.shape() != x.shape() || is_own.rank() != x.rank()) {
    is_own = spread(is_own, dimension == Dimension::rows ? per_row : per_col, x.rank(), x.shape());
  }
  const Expr given = own.count > 0 ? applied(Function::where, computed_type(x->type),
                                             {is_own, x.make(std::move(node)), others})
                                   : others;
  const RankRuns every_rank{&sharder.group, sharder.group.size};
  return finished_result(x, {sharder.combined(Passing::sum, given, every_rank.starts())});
}

}  // namespace

Starts one_for_each_run(const Starts& of_terms) {
  Starts starts{0};
  for (int rank = 0; rank + 1 < std::ssize(of_terms); ++rank) {
    starts.push_back(starts.back() + (run_of(of_terms, rank).count > 0 ? 1 : 0));
  }
  return starts;
}

Partials gathered_tables(const Partials& columns, const Starts& starts, Sharder& sharder) {
  const Rounds::Moment ready = sharder.rounds.ready;
  Partials tables;
  for (const Expr column : columns) {
    sharder.rounds.ready = ready;  // so that they travel together
    tables.push_back(sharder.gathered(column, Dimension::cols, starts, Rank::matrix));
  }
  return tables;
}

Partials partial_results(Expr x, const Cut& cut, const SplitTerms& terms, const Share& share,
                         Sharder& sharder) {
  const Expr own = sharder.on_parts(x, cut, &terms, share);
  if (!x.is(Operation::reduce)) {
    return {own};
  }
  const Run run = share.worked_on_by(sharder.group.rank);
  const auto [reducer, to, label] = x.get<Reduction>();
  if (finds_position(reducer)) {
    return {reduction_of(own->children, {reducer_for_partials(x), to, label}, x->working,
                         own.rank(), own.shape()),
            position_among_all(x, own, terms.links.front().dimension, run.first)};
  }
  if (reducer != Reducer::mean) {
    return {own};
  }
  const ElementType type = computed_type(x->type);
  const double weight = static_cast<double>(run.count) / static_cast<double>(share.starts.back());
  return {applied(Function::multiply, type, {own, scalar_beside(x, weight, real_type(type))})};
}

Partials merged_results(Expr x, const Partials& some, const Partials& others) {
  if (reducer_for_partials(x) == Reducer::sum) {
    return {applied(Function::add, computed_type(x->type), {some.front(), others.front()})};
  }
  Partials tables;
  for (std::size_t k = 0; k < some.size(); ++k) {
    tables.push_back(in_memory(x.make({Operation::hstack,
                                       some[k]->type,
                                       Rank::matrix,
                                       {some[k].shape().rows, 2},
                                       {some[k], others[k]}})));
  }
  return merged_tables(x, tables);
}

// A 16-bit reduction stays in float for the formula that uses it, as it does on one rank.
Expr finished_result(Expr x, const Partials& all) {
  return x.is(Operation::reduce) ? all.back() : cast_to(x->type, all.back());
}

Expr merged_over_ranks(Expr x, const SplitTerms& terms, Sharder& sharder) {
  if (x.is(Operation::scatter)) {
    return scattered_over_ranks(x, terms, sharder);
  }
  if (x.is(Operation::pick)) {
    return picked_over_ranks(x, terms, sharder);
  }
  if (x.is(Operation::convolve2)) {
    return convolved_over_ranks(x, terms.links.front().dimension, sharder);
  }
  if (multiplies_floats(x)) {
    return multiplied_over_ranks(x, terms, sharder);
  }
  const Partials own = partial_results(x, {}, terms, {terms.starts}, sharder);
  const bool checks_indices = x.is(Operation::reduce) && x[0].is(Function::stray_index);
  if (reducer_for_partials(x) == Reducer::sum || checks_indices) {
    return finished_result(x, {sharder.combined(checks_indices ? Passing::largest : Passing::sum,
                                                own.front(), terms.starts)});
  }
  return finished_result(
      x, merged_tables(x, gathered_tables(own, one_for_each_run(terms.starts), sharder)));
}

Expr scanned_over_ranks(Expr x, Dimension dimension, Sharder& sharder) {
  if (multiplies_floats(x)) {
    return running_products_over_ranks(x, dimension, sharder);
  }
  const Starts runs = sharder.placements.runs_of(x, dimension).value();
  const Expr own = sharder.on_parts(x, Cut::along(dimension, {runs}));
  const auto [reducer, to, label] = x.get<Reduction>();
  const ElementType type = computed_type(x->type);
  const Shape lines{extent_along(flipped(dimension, transposing), x.shape()), 1};
  const bool is_one_line = x.rank() != Rank::matrix;
  const auto totals_of = [&](Expr terms, ReduceTo which) {
    return reduction_of({terms},
                        {x.get<Reduction>().reducer, is_one_line ? ReduceTo::scalar : which}, type,
                        is_one_line ? Rank::scalar : Rank::column, lines);
  };
  const Starts starts = one_for_each_run(runs);
  const Expr totals =
      sharder.gathered(totals_of(own[0], to), Dimension::cols, starts, Rank::matrix);
  const Index before = starts[sharder.group.rank];
  if (before == 0) {
    return own;
  }
  const Expr carry = totals_of(lines_of(totals, {Dimension::cols, {0, before}}), ReduceTo::per_row);
  return cast_to(
      x->type,
      applied(reducer == Reducer::sum ? Function::add : Function::multiply, type,
              {own, is_one_line ? carry
                                : spread(carry, to == ReduceTo::per_col ? per_col : per_row,
                                         x.rank(), own.shape())}));
}

}  // namespace lazuli::detail::sharding
