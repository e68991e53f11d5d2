// An elementwise formula becomes one program, operation for operation as it was written.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {
namespace {

// Whether it is the divisors of a diagonal solve.
bool is_checked(Expr x) { return x.is(Operation::piece) || (x.is(Role::view) && is_checked(x[0])); }

struct Indexing {
  Operation operation;
  Value (*emit)(Expr x, LoopBuilder& loop, Emitter& emitter);
};

constexpr std::array indexings{
    Indexing{Operation::remap, emit_remap},
    Indexing{Operation::pick, emit_pick},
    Indexing{Operation::search, emit_search},
    Indexing{Operation::joined_members, emit_joined_members},
    Indexing{Operation::tap_sum, emit_tap_sum},
    Indexing{Operation::entries, emit_entries},
    Indexing{Operation::sampled, emit_sampled},
};

class ElementEmitter {
 public:
  ElementEmitter(LoopBuilder& loop, Spare& spare, Emitter& emitter)
      : loop_(loop), spare_(spare), emitter_(emitter) {}

  Value emit(Expr x) {
    if (x.rank() != Rank::scalar) {
      return term(x);
    }
    if (!scalars_.contains(x)) {
      scalars_.emplace(x, loop_.without_views([&] { return term(x); }));
    }
    return scalars_.at(x);
  }

 private:
  Spare& spare() { return loop_.has_views() ? no_spare_ : spare_; }

  Value apply(Function function, ElementType precision, std::vector<Value> operands) {
    return builder_.apply(function, precision, std::move(operands));
  }

  // A Scalar coefficient of 0 drops the whole term, its other coefficients included.
  Value term(Expr x) {
    Value value = as_written(x);
    for (const Expr scalar : is_scaling(x) ? term_of(x).scalars : std::vector<Expr>{}) {
      value = apply(Function::unless_zero, x->type, {emit(scalar), value});
    }
    return value;
  }

  Value as_written(Expr x) {
    if (x.is(Operation::operand) || x.is(Role::array)) {
      return loop_.load(emitter_.emit_array(x, spare()));
    }
    if (x.is(Operation::number)) {
      return builder_.number(as_coefficient(x), x->type);
    }
    if (x.is(Role::view)) {
      return loop_.through([&](const ArrayRef& array) { return emitter_.emit_view(x, array); },
                           [&] { return emit(x[0]); });
    }
    if (x->promise == Promise::hermitian && x.flip().conjugated) {
      x = Expr(x.node(), transposing);  // which is the same, and costs nothing
    }
    const Value value = x.is(Role::pointwise) ? pointwise(x) : unconjugated(x);
    return x.flip().conjugated ? apply(Function::conj, x->type, {value}) : value;
  }

  Value unconjugated(Expr x) {
    using enum Operation;
    const Flip flip{.transposed = x.flip().transposed};
    if (x.is(constant)) {
      return builder_.number({x.get<double>()}, x->type);
    }
    if (x.is(generate)) {
      return emit_generator(x, emitter_.plan.planning.timing, loop_);
    }
    if (x.is(wrap)) {
      return emit_wrapper(x, loop_, emitter_);
    }
    if (x.is(diagmat)) {
      return diagonal_matrix(x);
    }
    if (x.is(outer_product)) {
      return outer(x);
    }
    if (x.is(pairwise)) {
      const ArrayRef of_rows = emitter_.emit_array(x[flip.transposed ? 1 : 0]);
      return builder_.pairwise(x.get<Function>(), of_rows,
                               emitter_.emit_array(x[flip.transposed ? 0 : 1]));
    }
    if (x.is(tiled_product) || x.is(streamed_element) || x.is(scan)) {
      return builder_.reduced(0, computed_type(x->type));
    }
    if (x.is(reduce)) {
      return x.get<Reduction>().reducer == Reducer::mean
                 ? mean(x)
                 : reduction(x, x.get<Reduction>().reducer, 1);
    }
    const auto flipped = [&](const std::function<Value()>& emit_own) {
      return flip.transposed ? loop_.through(&ArrayRef::transposed, emit_own) : emit_own();
    };
    if (x.is(transform)) {
      const Source& spectrum = emitter_.emit_transform(x, spare());
      return flipped([&] { return spectrum.emit(loop_); });
    }
    if (x.is(piece)) {
      return flipped([&] { return emit_piece(x, loop_, spare(), emitter_); });
    }
    const auto* const indexing = std::ranges::find(indexings, x->operation, &Indexing::operation);
    if (indexing != indexings.end()) {
      return flipped([&] { return indexing->emit(x.unflipped(), loop_, emitter_); });
    }
    if (x.is(pivot_term)) {
      return emit_pivot_term(x, loop_, emitter_);
    }
    throw Error("[plan] internal error: a loop cannot compute this operation");
  }

  Value pointwise(Expr x) {
    if (const std::optional<Value> power = simple_power(x)) {
      return *power;
    }
    if (x.is(Function::unless_overflow)) {
      emitter_.emit_check(x[1], Cause::index_overflow);
      return emit(x[0]);
    }
    if (x.is(Function::divide) && is_checked(x[1])) {
      emit(x[1]);  // before anything is stored in the spare, which has to survive a failure
    }
    std::vector<Value> operands;
    for (std::size_t k = 0; k < x->children.size(); ++k) {
      const bool is_rest_of_term =
          is_scaling(x) && k + 1 == x->children.size() && x[k].rank() == x.rank();
      operands.push_back(is_rest_of_term ? as_written(x[k]) : emit(x[k]));
    }
    if (x.is(Operation::cast)) {
      return builder_.convert(operands.front(), x->type);
    }
    return x.is(Operation::call)
               ? builder_.call(*x.get<const UserFunction*>(), x->working, operands)
               : apply(x.get<Function>(), x->working, operands);
  }

  // Plain arithmetic, where it is much faster than pow.
  std::optional<Value> simple_power(Expr x) {
    const double exponent = simple_exponent_of(x).value_or(0);
    // abs(S)² = real(S*conj(S)), without the root that would take as long as the transform.
    if ((exponent == 2 || (x.is(Function::multiply) && x[0] == x[1])) && x[0].is(Function::abs) &&
        x[0][0].is(Operation::transform)) {
      const Value bin = emit(x[0][0]);
      const Value image = apply(Function::conj, x->type, {bin});
      return apply(Function::real, x->type, {apply(Function::multiply, x->type, {bin, image})});
    }
    if (exponent == 0) {
      return std::nullopt;
    }
    const Value base = builder_.convert(emit(x[0]), computed_type(x->type));
    if (exponent == 0.5) {
      return apply(Function::sqrt, x->working, {base});
    }
    if (exponent == -1) {
      return apply(Function::divide, x->working,
                   {builder_.number({1}, real_type(x->working)), base});
    }
    const Value square = apply(Function::multiply, x->working, {base, base});
    return exponent == 2 ? square : apply(Function::multiply, x->working, {square, base});
  }

  // diagmat(d)[i, j] = i == j ? d[i] : 0
  Value diagonal_matrix(Expr x) {
    const Value element =
        loop_.through([&](const ArrayRef& array) { return array.spread(per_row, x.shape()); },
                      [&] { return emit(x[0]); });
    return where_position(Function::equal, element, builder_.number({0}, x->type), x.shape(), {},
                          loop_);
  }

  // AB = A[:, 0] B[0, :] + A[:, 1] B[1, :] + ...
  Value outer(Expr x) {
    const ArrayRef a = emitter_.emit_array(x[0]);
    const ArrayRef b = emitter_.emit_array(x[1]);
    const auto product = [&](Index k) {
      const auto repeated = [&](const ArrayRef& line) {
        return loop_.load(
            line.repeated_over(x->shape).flipped({.transposed = x.flip().transposed}));
      };
      return apply(
          Function::multiply, x->type,
          {repeated(a.part(col_window(a.shape(), k))), repeated(b.part(row_window(b.shape(), k)))});
    };
    Value sum = product(0);
    for (Index k = 1; k < a.shape().cols; ++k) {
      sum = apply(Function::add, x->type, {sum, product(k)});
    }
    return sum;
  }

  // Each term is multiplied by the weight.
  Value reduction(Expr x, Reducer reducer, double weight) {
    const auto factor = [&](Expr child, LoopBuilder& terms) {
      if (child.rank() != Rank::batch) {
        return emit_element(child, terms, emitter_);
      }
      // Only a position depends on the order in which a member is read.
      const Flip flip{.transposed = !finds_position(reducer) &&
                                    layout_of_batch(child, emitter_) == row_major};
      const Joining joining{child.flipped(flip).shape(), terms.builder.shape(),
                            way_with_members(child, emitter_)};
      return with_members_joined(joining, terms, emitter_.plan, [&] {
        return terms.through([&](const ArrayRef& array) { return array.flipped(flip); },
                             [&] { return emit_element(child, terms, emitter_); });
      });
    };
    const auto [own, to, label] = x.get<Reduction>();
    const auto term = [&](LoopBuilder& terms) {
      // A vector that multiplies each line comes first, because it may be stored.
      std::vector<Value> factors(x->children.size());
      for (std::size_t k = factors.size(); k-- > 0;) {
        factors[k] = terms.builder.multiply({weight}, x->working, factor(x[k], terms));
      }
      return factors;
    };
    const Fold fold = fold_of(x);
    Emit background;
    if (fold.sparse && x->children.size() == 1 && !x[0]->facts.support) {
      background = [&](LoopBuilder& terms) {
        return terms.builder.multiply({weight}, x->working, factor(background_of(x[0]), terms));
      };
    }
    return loop_.reduce(fold, {reducer, to, label}, x->working, term, background);
  }

  // The sum can overflow where the mean does not, and terms that are scaled down first can
  // underflow. So the loop takes both sums, and uses the scaled one only if it has to.
  Value mean(Expr x) {
    const Index count = x[0].shape().size() / x.shape().size();
    const auto over_count = [&](Value sum, double weight) {
      return apply(
          Function::divide, x->working,
          {sum, builder_.number({weight * static_cast<double>(count)}, real_type(x->type))});
    };
    const Value sum = reduction(x, Reducer::sum, 1);
    if (is_integer(x[0]->type) || x[0]->type == ElementType::float16) {
      return over_count(sum, 1);  // they are summed in a type of a far wider range
    }
    const double weight = weight_in_a_mean(count);
    return apply(Function::where, x->working,
                 {apply(Function::isfinite, x->working, {sum}), over_count(sum, 1),
                  over_count(reduction(x, Reducer::sum, weight), weight)});
  }

  LoopBuilder& loop_;
  StageBuilder& builder_ = loop_.builder;
  Spare& spare_;
  Spare no_spare_;
  Emitter& emitter_;
  std::map<Expr, Value> scalars_;  // a term reads each of its coefficients twice
};

}  // namespace

std::optional<Layout> layout_of_batch(Expr x, Emitter& emitter) {
  if (x.is(Operation::operand) && x.rank() == Rank::batch) {
    return emitter.emit_array(x).layout();
  }
  for (const Expr child : x->children) {
    if (const auto layout =
            x.is(Role::pointwise) ? layout_of_batch(child, emitter) : std::nullopt) {
      return layout;
    }
  }
  return std::nullopt;
}

Value emit_element(Expr x, LoopBuilder& loop, Spare& spare, Emitter& emitter) {
  return ElementEmitter(loop, spare, emitter).emit(x);
}

Value emit_element(Expr x, LoopBuilder& loop, Emitter& emitter) {
  Spare none;
  return emit_element(x, loop, none, emitter);
}

}  // namespace lazuli::detail
