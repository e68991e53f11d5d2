// An elementwise formula becomes one program, operation for operation as it was written.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {
namespace {

// Whether it is the divisors of a diagonal solve.
bool is_checked(Expr x) { return x.is(Operation::piece) || (x.is(Role::view) && is_checked(x[0])); }

Value emit_constant(Expr x, LoopBuilder& loop, Emitter& /*emitter*/) {
  return loop.builder.number({x.get<double>()}, x->type);
}

// The kernel round the loop has computed it.
Value emit_given(Expr x, LoopBuilder& loop, Emitter& /*emitter*/) {
  return loop.builder.reduced(0, computed_type(x->type));
}

// Whether a formula's function sees to a transpose, or every load that it makes is transposed.
enum class Transposing : bool { own, by_loads };

struct FormulaEmitter {
  Operation operation;
  Value (*emit)(Expr x, LoopBuilder& loop, Emitter& emitter);
  Transposing transposing = Transposing::own;
};

constexpr std::array formula_emitters{
    FormulaEmitter{Operation::constant, emit_constant},
    FormulaEmitter{Operation::generate, emit_generator},
    FormulaEmitter{Operation::wrap, emit_wrapper},
    FormulaEmitter{Operation::outer_product, emit_outer_product},
    FormulaEmitter{Operation::pairwise, emit_pairwise},
    FormulaEmitter{Operation::tiled_product, emit_given},
    FormulaEmitter{Operation::streamed_element, emit_given},
    FormulaEmitter{Operation::scan, emit_given},
    FormulaEmitter{Operation::reduce, emit_reduction},
    FormulaEmitter{Operation::pivot_term, emit_pivot_term},
    FormulaEmitter{Operation::remap, emit_remap, Transposing::by_loads},
    FormulaEmitter{Operation::pick, emit_pick, Transposing::by_loads},
    FormulaEmitter{Operation::search, emit_search, Transposing::by_loads},
    FormulaEmitter{Operation::joined_members, emit_joined_members, Transposing::by_loads},
    FormulaEmitter{Operation::tap_sum, emit_tap_sum, Transposing::by_loads},
    FormulaEmitter{Operation::entries, emit_entries, Transposing::by_loads},
    FormulaEmitter{Operation::sampled, emit_sampled, Transposing::by_loads},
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

  // The formulas outside the table may store an input in the spare.
  Value unconjugated(Expr x) {
    const auto flipped = [&](const std::function<Value()>& emit_own) {
      return x.flip().transposed ? loop_.through(&ArrayRef::transposed, emit_own) : emit_own();
    };
    if (x.is(Operation::diagmat)) {
      return diagonal_matrix(x);
    }
    if (x.is(Operation::transform)) {
      const Source& spectrum = emitter_.emit_transform(x, spare());
      return flipped([&] { return spectrum.emit(loop_); });
    }
    if (x.is(Operation::piece)) {
      return flipped([&] { return emit_piece(x, loop_, spare(), emitter_); });
    }
    const auto* const row =
        std::ranges::find(formula_emitters, x->operation, &FormulaEmitter::operation);
    if (row == formula_emitters.end()) {
      throw Error("[plan] internal error: a loop cannot compute this operation");
    }
    return row->transposing == Transposing::own
               ? row->emit(x, loop_, emitter_)
               : flipped([&] { return row->emit(x.unflipped(), loop_, emitter_); });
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
