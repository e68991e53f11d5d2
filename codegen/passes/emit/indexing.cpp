// An index is a way of loading. Each of these computes a position, and emits its child there.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/routines/sort/sort.hpp>

namespace lazuli::detail {
namespace {

constexpr ElementType position_type = ElementType::index;

// For a loop over `shape`, and a source with so many elements along that dimension.
Value mapped_position(const AxisMap& map, Dimension dimension, Shape shape, Index size,
                      LoopBuilder& loop) {
  StageBuilder& builder = loop.builder;
  const auto with = [&](Function function, Value position, Index number) {
    return builder.apply(function, position_type, {position, builder.whole_number(number)});
  };
  Value position = loop.load(ArrayRef::positions(shape, dimension, map.offset));
  if (map.repeats > 1) {
    return with(Function::quotient, position, map.repeats);
  }
  const Index last = map.offset + extent_along(dimension, shape) - 1;
  if (map.edge == Edge::zero || (map.offset >= 0 && last < size)) {
    return position;
  }
  if (map.edge == Edge::nearest || size == 1) {
    return with(Function::nearest_edge, position, size);
  }
  // A division is slow, and is needed only where the margin is longer than the source.
  if (map.offset <= -size || last >= 2 * size - 1) {
    position = with(Function::mod, position, map.edge == Edge::wrap ? size : 2 * size - 2);
  }
  return with(map.edge == Edge::wrap ? Function::wrap_edge : Function::mirror_edge, position, size);
}

Position mapped_position(const Remap& remap, Shape source, LoopBuilder& loop) {
  Position position{mapped_position(remap.down, Dimension::rows, remap.shape, source.rows, loop),
                    mapped_position(remap.across, Dimension::cols, remap.shape, source.cols, loop)};
  if (source.count > 1) {
    position.member = loop.load(ArrayRef::positions(remap.shape, Dimension::members));
  }
  return position;
}

Value element_at(Expr source, const Position& position, LoopBuilder& loop, Emitter& emitter) {
  return loop.at(source.shape(), position, [&] { return emit_element(source, loop, emitter); });
}

Value unless_outside(Value element, double fill, Shape source, const Position& position,
                     StageBuilder& builder) {
  const Value is_inside = builder.gather(ArrayRef::counter(source, 1, 0, 0), position);
  const ElementType type = builder.type_of(element);
  return builder.apply(Function::where, type, {is_inside, element, builder.number({fill}, type)});
}

bool factorises_middling_members(Expr x) {
  const bool factorises = x.is(Operation::batch_inverse) || x.is(Operation::batch_factor) ||
                          (x.is(Operation::factorise) && x.rank() == Rank::batch);
  return factorises && x.shape().rows > largest_fused_member &&
         x.shape().rows <= largest_factorised_member;
}

bool gathers(Expr formula) {
  return formula.is(Operation::remap) || formula.is(Operation::pick) ||
         formula.is(Operation::search) ||
         (is_formula(formula) && std::ranges::any_of(formula->children, gathers));
}

}  // namespace

Uneven way_with_members(Expr formula, Emitter& emitter) {
  if (gathers(formula)) {
    return Uneven::gathered;
  }
  std::optional<bool>& on_chip = emitter.factorises_on_chip;
  if (!on_chip) {
    on_chip = emitter.plan.planning.allows_gpu_kernels() &&
              std::ranges::any_of(nodes_of(emitter.graph), factorises_middling_members);
  }
  return *on_chip ? Uneven::copied_if_factorised : Uneven::copied_if_small;
}

Value emit_remap(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const auto& remap = x.get<Remap>();
  const Position position = mapped_position(remap, x[0].shape(), loop);
  const Value element = element_at(x[0], position, loop, emitter);
  // An array is 0 beyond its edges already, but a formula of arrays is not.
  const bool is_filled =
      (remap.down.edge != Edge::zero && remap.across.edge != Edge::zero) || is_in_memory(x[0]);
  return is_filled ? element : unless_outside(element, 0, x[0].shape(), position, loop.builder);
}

Value emit_pick(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const auto& picking = x.get<Picking>();
  const bool is_checked = emitter.emit_index_check(x);
  const auto spread = [&](const ArrayRef& array) {
    return picking.dimension == Dimension::members ? array.spread_over_members(picking.shape)
                                                   : array.repeated_over(picking.shape);
  };
  const auto along = [&](Dimension dimension) {
    return dimension == picking.dimension
               ? loop.through(spread, [&] { return emit_element(x[1], loop, emitter); })
               : loop.load(ArrayRef::positions(picking.shape, dimension));
  };
  Position position{along(Dimension::rows), along(Dimension::cols)};
  if (x[0].rank() == Rank::batch || picking.dimension == Dimension::members) {
    position.member = along(Dimension::members);
  }
  const Value element = element_at(x[0], position, loop, emitter);
  // Where the error comes later, the result has NaN meanwhile, as that of a failed solve has.
  if (is_checked && emitter.plan.planning.checks != Checks::immediate) {
    const double fill = is_integer(x->type) ? 0 : std::numeric_limits<double>::quiet_NaN();
    return unless_outside(element, fill, x[0].shape(), position, loop.builder);
  }
  return element;
}

// A binary search, which finds how many elements are less one bit at a time.
Value emit_search(Expr x, LoopBuilder& loop, Emitter& emitter) {
  StageBuilder& builder = loop.builder;
  const auto apply = [&](Function function, std::vector<Value> operands) {
    return builder.apply(function, position_type, std::move(operands));
  };
  const ArrayRef sorted = emitter.emit_array(x[1]);
  const Index size = sorted.shape().rows;
  const Value wanted = position_key(emit_element(x[0], loop, emitter), x->working, builder);
  Value less = builder.whole_number(0);
  for (auto bit = power_of_two_up_to(size); bit > 0; bit /= 2) {
    const Value more = apply(
        Function::min,
        {apply(Function::add, {less, builder.whole_number(bit)}), builder.whole_number(size)});
    const Value last = builder.gather(
        sorted,
        {apply(Function::subtract, {more, builder.whole_number(1)}), builder.whole_number(0)});
    const Value is_less = apply(Function::less, {position_key(last, x->working, builder), wanted});
    less = apply(Function::where, {is_less, more, less});
  }
  return less;
}

Value emit_joined_members(Expr x, LoopBuilder& loop, Emitter& emitter) {
  return with_members_joined({x[0].shape(), x->shape, Uneven::gathered}, loop, emitter.plan,
                             [&] { return emit_element(x[0], loop, emitter); });
}

// y[i, j] = sum of h[p, q]*a[i - p, j - q]
Value emit_tap_sum(Expr x, LoopBuilder& loop, Emitter& emitter) {
  StageBuilder& builder = loop.builder;
  const ArrayRef signal = emitter.emit_array(x[0]);
  const ArrayRef taps = emitter.emit_array(x[1]);
  // Without an instruction for it, the CPU would call a function for each fused multiply-add.
  const bool has_fma = emitter.plan.planning.machine.is_gpu() && !is_complex(x->type);
  Value sum = builder.number({0}, x->type);
  for (Index q = 0; q < taps.shape().cols; ++q) {
    for (Index p = 0; p < taps.shape().rows; ++p) {
      Remap shifted = x.get<Remap>();
      shifted.down.offset -= p;
      shifted.across.offset -= q;
      const Value tap = builder.load(taps.part({{1, 1}, p, q}));
      const Value sample = builder.gather(signal, mapped_position(shifted, signal.shape(), loop));
      sum = has_fma
                ? builder.apply(Function::fma, x->type, {tap, sample, sum})
                : builder.apply(Function::add, x->type,
                                {sum, builder.apply(Function::multiply, x->type, {tap, sample})});
    }
  }
  return sum;
}

}  // namespace lazuli::detail
