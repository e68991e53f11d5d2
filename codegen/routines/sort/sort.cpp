#include <lazuli/codegen/routines/sort/sort.hpp>

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

#include <cmath>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr ElementType key_type = ElementType::index;
constexpr int word_bits = 32;

Value on_keys(Function function, std::vector<Value> operands, LoopBuilder& loop) {
  return loop.builder.apply(function, key_type, std::move(operands));
}

Value on_keys(Function function, Value key, Index number, LoopBuilder& loop) {
  return on_keys(function, {key, loop.builder.whole_number(number)}, loop);
}

Source mapped(const Source& source, ElementType type,
              const std::function<Value(Value, LoopBuilder&)>& map) {
  return {source.shape(), type, [&](LoopBuilder& loop) { return map(source.emit(loop), loop); }};
}

Value position_along(Dimension dimension, Shape shape, LoopBuilder& loop) {
  return loop.load(ArrayRef::positions(shape, dimension));
}

// The element of the same column, in another row.
Value in_row(const Source& source, Value row, Shape shape, LoopBuilder& loop) {
  return loop.at(source.shape(), {row, position_along(Dimension::cols, shape, loop)},
                 [&] { return source.emit(loop); });
}

ArrayRef tight_room(ElementType type, const ArrayRef& target, PlanData& plan) {
  const bool fits = target.type == type && is_tight(target.strided, col_major);
  return fits ? target : plan.temporary(type, target.shape());
}

// Words take half the traffic of whole keys.
ArrayRef stored_keys(const Keys& keys, PlanData& plan) {
  const Source stored =
      keys.bits > word_bits
          ? keys.columns
          : mapped(keys.columns, ElementType::float32, [](Value key, LoopBuilder& loop) {
              return on_keys(Function::word_of_key, {key}, loop);
            });
  ArrayRef room = plan.temporary(stored.type(), stored.shape());
  stored.write_padded(room, 0, plan);
  return room;
}

Source keys_in(const ArrayRef& stored) {
  if (stored.type == key_type) {
    return Source(stored);
  }
  return mapped(Source(stored), key_type, [&](Value word, LoopBuilder& loop) {
    return loop.builder.apply(Function::key_of_word, stored.type, {word});
  });
}

Source sorted_keys(const Keys& keys, PlanData& plan) {
  const ArrayRef stored = stored_keys(keys, plan);
  const ArrayRef sorted = plan.temporary(stored.type, stored.shape());
  plan.add({Routine::sort}, Sort{stored, keys.bits, Sorted::values, sorted, plan.workspace()});
  return keys_in(sorted);
}

Select selection(const Keys& keys, Sorted wanted, Shape found, PlanData& plan) {
  return {.shape = keys.columns.shape(),
          .keys = keys.columns.as_stage(key_type),
          .bits = keys.bits > word_bits ? 2 * word_bits : word_bits,
          .wanted = wanted,
          .found = plan.temporary(key_type, found),
          .positions = plan.temporary(key_type, found)};
}

// Where the best of some candidates are in their column.
void plan_among(const Keys& candidates, const Source& places, const ArrayRef& target,
                PlanData& plan) {
  const ArrayRef best = plan.temporary(key_type, target.shape());
  plan_positions(candidates, best, plan);
  LoopBuilder loop(target.shape());
  loop.close(in_row(places, loop.load(best), target.shape(), loop), target, plan);
}

void plan_by_warps(const Keys& keys, const ArrayRef& target, PlanData& plan) {
  const auto [length, lines, count] = keys.columns.shape();
  const Index kept = target.shape().rows;
  const Machine& machine = plan.planning.machine;
  // A short part would spend its time on filling its list.
  const Index longest_list = std::max<Index>(length / (64 * std::max<Index>(kept, 16)), 1);
  const Index parts =
      machine.is_gpu() ? std::min(divide_up(32 * machine.multiprocessors, lines), longest_list) : 1;
  Select call = selection(keys, Sorted::positions, {parts * kept, lines}, plan);
  call.parts = parts;
  if (parts == 1) {
    call.positions = target;
  }
  plan.add({Routine::sort}, call);
  if (parts > 1) {
    plan_among({Source(call.found), keys.bits}, Source(call.positions), target, plan);
  }
}

// The k least keys lie in the k groups of neighbours whose own least keys are least.
void plan_by_groups(const Keys& keys, const ArrayRef& target, PlanData& plan) {
  const Index length = keys.columns.shape().rows;
  const Index lines = keys.columns.shape().cols;
  const Index kept = target.shape().rows;
  const Index size = power_of_two_up_to(
      static_cast<Index>(std::sqrt(static_cast<double>(length) / static_cast<double>(kept))));
  const Index groups = divide_up(length, size);
  const auto place_of = [&](Value group, Value within, LoopBuilder& loop) {
    return on_keys(Function::add, {on_keys(Function::multiply, group, size, loop), within}, loop);
  };

  const Shape terms{size, groups * lines};
  const ArrayRef least = plan.temporary(key_type, {terms.cols, 1});
  LoopBuilder of_groups(least.shape());
  const auto term = [&](LoopBuilder& loop) {
    const auto [line, group] =
        loop.builder.divided(position_along(Dimension::cols, terms, loop), groups);
    const Value place = place_of(group, position_along(Dimension::rows, terms, loop), loop);
    return std::vector{loop.at(keys.columns.shape(),
                               {on_keys(Function::min, place, length - 1, loop), line},
                               [&] { return keys.columns.emit(loop); })};
  };
  of_groups.close(of_groups.reduce({terms, ReduceTo::per_col, least.shape()},
                                   {Reducer::min, ReduceTo::per_col}, key_type, term),
                  least, plan);
  const ArrayRef chosen = plan.temporary(key_type, target.shape());
  plan_positions({Source(least.reshaped({groups, lines})), keys.bits}, chosen, plan);

  // The candidates keep their order, so ties fall as before. Places past the end come last.
  const Source in_order = sorted_keys({Source(chosen), word_bits}, plan);
  const Shape shape{kept * size, lines};
  const Source places(shape, key_type, [&](LoopBuilder& loop) {
    const auto [rank, within] =
        loop.builder.divided(position_along(Dimension::rows, shape, loop), size);
    return place_of(in_row(in_order, rank, shape, loop), within, loop);
  });
  const Source candidates = mapped(places, key_type, [&](Value place, LoopBuilder& loop) {
    const Value nan =
        loop.builder.number({std::numeric_limits<double>::quiet_NaN()}, ElementType::float64);
    return on_keys(
        Function::where,
        {on_keys(Function::less, place, length, loop), in_row(keys.columns, place, shape, loop),
         loop.builder.apply(Function::sort_key, ElementType::float64, {nan})},
        loop);
  });
  plan_among({candidates, keys.bits}, places, target, plan);
}

Source elements_of(const Source& keys, ElementType type) {
  return type == key_type ? keys : mapped(keys, type, [&](Value key, LoopBuilder& loop) {
    return on_keys(type == ElementType::float32 ? Function::float_of_key : Function::double_of_key,
                   {key}, loop);
  });
}

Source bracket_of(Keys keys, Index rank, ElementType type, PlanData& plan) {
  const Index length = keys.columns.shape().rows;
  const Shape shape{2, keys.columns.shape().cols};
  const bool is_gpu = plan.planning.machine.is_gpu();
  if (length > longest_sorted_for_a_quantile || !is_gpu) {
    if (is_gpu && keys.columns.as_stage(key_type).layout() == row_major && shape.cols > 1) {
      keys.columns = keys_in(stored_keys(keys, plan));  // or every pass would go across memory
    }
    Select call = selection(keys, Sorted::bracket, shape, plan);
    call.rank = rank;
    plan.add({Routine::sort}, call);
    return elements_of(Source(call.found), type);
  }
  const Source sorted = elements_of(sorted_keys(keys, plan), type);
  return {shape, type, [&](LoopBuilder& loop) {
            const Value row = loop.load(ArrayRef::positions(shape, Dimension::rows, rank));
            const Value last = in_row(sorted, loop.builder.whole_number(length - 1), shape, loop);
            return loop.builder.apply(
                Function::where, type,
                {loop.builder.apply(Function::isnan, type, {last}), last,
                 in_row(sorted, on_keys(Function::min, row, length - 1, loop), shape, loop)});
          }};
}

}  // namespace

Value position_key(Value element, ElementType precision, StageBuilder& builder) {
  const Value unsigned_zero =
      builder.apply(Function::add, precision, {element, builder.number({0}, precision)});
  return builder.apply(Function::sort_key, precision, {unsigned_zero});
}

void plan_positions(const Keys& keys, const ArrayRef& target, PlanData& plan) {
  const Index length = keys.columns.shape().rows;
  const Index kept = target.shape().rows;
  const bool is_gpu = plan.planning.machine.is_gpu();
  if (is_gpu ? kept <= most_kept_by_a_warp && length > longest_sorted_for_the_best(kept)
             : kept < length) {
    return plan_by_warps(keys, target, plan);
  }
  if (kept > most_kept_by_a_warp && length / kept >= least_gain_by_groups) {
    return plan_by_groups(keys, target, plan);
  }
  const ArrayRef stored = stored_keys(keys, plan);
  const ArrayRef positions = tight_room(key_type, target, plan);
  plan.add({Routine::sort},
           Sort{stored, keys.bits, Sorted::positions, positions, plan.workspace()});
  copy(positions, target, plan);
}

void plan_sort(const Source& elements, const Sorting& sorting, const ArrayRef& target,
               PlanData& plan) {
  const ElementType type = is_integer(elements.type()) ? key_type : computed_type(elements.type());
  const auto directed = [&](const Source& keys) {
    return sorting.direction == ascending
               ? keys
               : mapped(keys, key_type, [](Value key, LoopBuilder& loop) {
                   return on_keys(Function::subtract, {loop.builder.whole_number(-1), key}, loop);
                 });
  };
  const Source rising = mapped(elements, key_type, [&](Value element, LoopBuilder& loop) {
    return sorting.wanted == Sorted::positions
               ? position_key(element, type, loop.builder)
               : loop.builder.apply(Function::sort_key, type, {element});
  });
  const Keys keys{directed(rising), type == ElementType::float32 ? word_bits : 2 * word_bits};
  switch (sorting.wanted) {
    case Sorted::positions:
      return plan_positions(keys, target, plan);
    case Sorted::values:
      return elements_of(directed(sorted_keys(keys, plan)), type).write_padded(target, 0, plan);
    case Sorted::bracket:
      return bracket_of(keys, sorting.rank, type, plan).write_padded(target, 0, plan);
  }
}

}  // namespace lazuli::detail
