// A generated array is arithmetic on its elements' positions, so it is never stored.
#include <lazuli/codegen/passes/emit/emitter.hpp>

#include <cmath>
#include <numbers>

namespace lazuli::detail {
namespace {

using enum ElementType;

// The bits of a significand, so that every multiple of 2^-digits below 1 is exact.
int digits_of(ElementType type) {
  if (is_half(type)) {
    return type == ElementType::float16 ? 11 : 8;
  }
  return is_double_precision(type) ? 53 : 24;
}

class GeneratorEmitter {
 public:
  GeneratorEmitter(Expr x, Timing timing, LoopBuilder& loop)
      : x_(x), shape_(x->shape), timing_(timing), loop_(loop), builder_(loop.builder) {}

  Value emit() {
    switch (x_.get<Generator>()) {
      case Generator::constant:
        return parameter(0);
      case Generator::identity:
        return builder_.apply(Function::equal, index, {counter(0, 1, -1), constant(0, index)});
      case Generator::position:
        return counter(0, 1, 0);
      case Generator::bits:
        return builder_.apply(Function::random_bits, index,
                              {key(), counter(0, 1, shape_.rows), constant(63, index)});
      case Generator::linspace:
        return linspace();
      case Generator::uniform:
        return uniform();
      case Generator::normal:
        break;
    }
    return normal();
  }

 private:
  Value constant(double value, ElementType type) { return builder_.number({value}, type); }

  Value parameter(std::size_t k) { return builder_.number(as_coefficient(x_[k]), x_[k]->type); }

  Value counter(Index first, Index row_step, Index col_step) {
    return loop_.load(ArrayRef::counter(shape_, first, row_step, col_step).flipped(x_.flip()));
  }

  // In double, because a float cannot count past 2^24, and at half scale, so that the span cannot
  // overflow. The ends are exactly as given.
  Value linspace() {
    const auto apply = [&](Function f, std::vector<Value> operands) {
      return builder_.apply(f, float64, std::move(operands));
    };
    const auto times = [&](double factor, Value value) {
      return builder_.multiply({factor}, float64, value);
    };
    const Value first = parameter(0);
    if (shape_.rows == 1) {
      return first;
    }
    const Value last = parameter(1);
    const Value k = counter(0, 1, 0);
    const Value steps = constant(static_cast<double>(shape_.rows - 1), index);
    const Value start = times(0.5, first);
    const Value step =
        apply(Function::divide, {apply(Function::subtract, {times(0.5, last), start}), steps});
    Value value = times(2, apply(Function::add, {start, apply(Function::multiply, {k, step})}));
    value = is_integer(x_->type) ? apply(Function::rint, {value}) : value;
    for (const auto& [position, end] : {std::pair{constant(0, index), first}, {steps, last}}) {
      const Value is_end = builder_.apply(Function::equal, index, {k, position});
      value = builder_.apply(Function::where, x_->type, {is_end, end, value});
    }
    return value;
  }

  Value real(Function function, std::vector<Value> operands) {
    return builder_.apply(function, x_->type, std::move(operands));
  }

  // The seed is scrambled first, so that nearby seeds give unrelated sequences.
  Value key() {
    const bool moves_on = timing_ == Timing::recorded && x_[0].is(Operation::drawn_seed);
    const Value replays =
        moves_on ? builder_.load({{BufferKind::replays}, index, {{1, 1}}}) : constant(0, index);
    return builder_.apply(Function::random_bits, index,
                          {parameter(0), replays, constant(64, index)});
  }

  // Draw `which` of an element's `draws`: a multiple of 2^-digits, from 0 to below 1. Elements
  // count column by column, so neither layout nor device changes them.
  Value fraction(Value from_key, Index which, Index draws, int digits) {
    const Value position = counter(which, draws, draws * shape_.rows);
    const Value bits =
        builder_.apply(Function::random_bits, index, {from_key, position, constant(digits, index)});
    return real(Function::multiply, {bits, constant(std::ldexp(1, -digits), real_type(x_->type))});
  }

  Value uniform() {
    const Value from_key = key();
    const int digits = digits_of(x_->type);
    if (!is_complex(x_->type)) {
      return fraction(from_key, 0, 1, digits);
    }
    return real(Function::from_parts,
                {fraction(from_key, 0, 2, digits), fraction(from_key, 1, 2, digits)});
  }

  // Box and Muller's method. A complex number takes both its results, with a variance of 1 in all.
  Value normal() {
    const auto times = [&](double factor, Value value) {
      return builder_.multiply({factor}, x_->type, value);
    };
    const Value from_key = key();
    // 53 digits reach 8.6 deviations; half a step keeps the logarithm finite.
    const Value tail =
        real(Function::add, {fraction(from_key, 0, 2, 53), constant(0x1p-54, real_type(x_->type))});
    const double twice_variance = is_complex(x_->type) ? 1 : 2;
    const Value radius =
        real(Function::sqrt, {times(-twice_variance, real(Function::log, {tail}))});
    const Value angle =
        times(2 * std::numbers::pi, fraction(from_key, 1, 2, digits_of(computed_type(x_->type))));
    const auto part = [&](Function f) {
      return real(Function::multiply, {radius, real(f, {angle})});
    };
    return is_complex(x_->type)
               ? real(Function::from_parts, {part(Function::cos), part(Function::sin)})
               : part(Function::cos);
  }

  Expr x_;
  Shape shape_;
  Timing timing_;
  LoopBuilder& loop_;
  StageBuilder& builder_;
};

}  // namespace

Value emit_generator(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const Timing timing = emitter.plan.planning.timing;
  return loop.builder.convert(GeneratorEmitter(x, timing, loop).emit(), x->type);
}

}  // namespace lazuli::detail
