#include <lazuli/codegen/routines/tiled/tiled_product.hpp>

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/members.hpp>

#include <numeric>

namespace lazuli::detail {
namespace {

using device::divide_up;
using matmul::Part;

constexpr ElementType single = ElementType::float32;

TiledFactor transposed_factor(const TiledFactor& factor) {
  return {factor.elements.transposed(),
          factor.triangle ? std::optional(opposite(*factor.triangle)) : std::nullopt, factor.count};
}

Part part_of(std::optional<Triangle> triangle) {
  if (!triangle) {
    return Part::whole;
  }
  return triangle == lower ? Part::lower : Part::upper;
}

class FloatStage : public StageBuilder {
 public:
  using StageBuilder::StageBuilder;

  Value operator()(Function function, std::vector<Value> operands) {
    return apply(function, single, std::move(operands));
  }
  Value operator()(double constant) { return number({constant}, single); }
};

// For each line, the power of two that brings its largest element to about 2^15. It is NaN where an
// element is not finite, or so much smaller that float16 would lose its digits.
ArrayRef scales_of(const Stage& factor, Shape shape, PlanData& plan) {
  using enum Function;
  FloatStage body(shape);
  const Value size = body(abs, {body.append(factor, {})[factor.results.front()]});
  const Value unless_it_is_zero =
      body(where, {size, size, body(std::numeric_limits<double>::infinity())});
  ArrayRef scales = plan.temporary(single, {shape.cols, 1});
  FloatStage finish(scales.shape());
  const Value largest =
      finish(where, {finish.reduced(0, single), finish.reduced(0, single), finish(1)});
  const Value fits = finish(
      greater_equal,
      {finish(min, {finish(scale, {finish(0x1p31), finish.reduced(1, single)}), finish(0x1p127)}),
       finish(max, {largest, finish(0x1p-69)})});
  const Value power =
      finish(exp2, {finish(subtract, {finish(14), finish(floor, {finish(log2, {largest})})})});
  finish.store(finish(where, {fits, power, finish(std::numeric_limits<double>::quiet_NaN())}),
               scales);
  add_loop({Routine::reduce},
           {shape,
            body.stage(),
            ReduceTo::per_col,
            {{Reducer::max, single, {size}}, {Reducer::min, single, {unless_it_is_zero}}},
            finish.stage()},
           plan);
  return scales;
}

bool has_dense_lines(const ArrayRef& array) {
  const Strided stored = along_memory(array);
  return array.is_plain() && stored.row_stride == 1 && stored.col_stride >= stored.shape.rows &&
         member_stride(array) >= 0;
}

// A stage that only loads a 16-bit array which the copy engine can read. If the factor is not one
// already, a loop writes it with padded columns.
Stage for_copy_engine(const Stage& factor, Shape shape, ElementType type, PlanData& plan) {
  const auto keeps_value = [&](const Instruction& instruction) {
    return instruction.kind == Instruction::Kind::load ||
           (instruction.kind == Instruction::Kind::convert &&
            (instruction.type == type || instruction.type == single));
  };
  const bool is_array = factor.inputs.size() == 1 && factor.inputs.front().type == type &&
                        std::ranges::all_of(factor.program, keeps_value);
  if (is_array && has_dense_lines(factor.inputs.front()) &&
      alignment_of_lines(factor.inputs.front()) >= widest_access) {
    return factor;
  }
  const Flip flip{.transposed =
                      !factor.inputs.empty() && factor.inputs.front().layout() == row_major};
  const Shape stored = flip.transposed ? shape.transposed() : shape;
  ArrayRef copy = plan.temporary(type, {divide_up(stored.rows, 8) * 8, stored.cols, stored.count});
  copy.strided.shape = stored;
  copy = copy.flipped(flip);
  const auto element = [&](LoopBuilder& loop) { return loop.load(factor); };
  if (shape.count > 1) {
    write_members(element, copy, Uneven::gathered, plan);
  } else {
    LoopBuilder loop(shape);
    loop.close(element(loop), copy, plan);
  }
  return Source(copy).as_stage(type);
}

// The panel is halved along its longest side until its pieces fit.
void choose_panel(TiledProduct& call) {
  const auto halve = [](Index& size, Index unit) { size = divide_up(size, 2 * unit) * unit; };
  auto& [result, depth] = call.panel;
  while (call.layout_of(call.panel).bytes > most_piece_bytes) {
    const Index real_rows = result.rows * call.form.reals;
    if (result.count > 1) {
      halve(result.count, 1);
    } else if (depth * call.form.reals > 4 * std::max(real_rows, result.cols)) {
      halve(depth, matmul::chunk_terms);
    } else {
      halve(real_rows > result.cols ? result.rows : result.cols, matmul::pair_lines);
    }
  }
  call.form.depth = depth < call.size.depth ? matmul::Depth::in_panels : matmul::Depth::at_once;
}

// The one output of a stage whose accumulator goes straight there.
Stage stored_in(const ArrayRef& target, ElementType sum) {
  StageBuilder finish(target.shape());
  finish.store(finish.reduced(0, sum), target);
  return finish.stage();
}

// Each slice's sums are one column of an ordinary reduction, which adds them in a fixed order.
// It works in double, so that their number adds nothing to the error.
void add_slices(ArrayRef slices, Stage finish, PlanData& plan) {
  const auto [rows, cols, count] = slices.shape();
  const ElementType type = slices.type;
  slices.strided = tight({rows * cols, count}, col_major);
  const ArrayRef sums = plan.temporary(type, {rows * cols, 1});
  LoopBuilder loop(sums.shape());
  loop.close(
      loop.reduce({slices.shape(), ReduceTo::per_row, sums.shape()},
                  {Reducer::sum, ReduceTo::per_row}, in_precision(ElementType::float64, type),
                  [&](LoopBuilder& terms) { return std::vector{terms.load(slices)}; }),
      sums, plan);

  *std::ranges::find(finish.program, Instruction::Kind::reduced, &Instruction::kind) = {
      Instruction::Kind::load, type, finish.inputs.size()};
  finish.inputs.push_back(sums.reshaped({rows, cols}));
  add_loop({Routine::fused}, {{rows, cols}, std::move(finish)}, plan);
}

Label label_of(const TiledProduct& call) {
  const matmul::ProductForm& form = call.form;
  const Routine of_whole =
      form.left == Part::whole && form.right == Part::whole ? Routine::gemm : Routine::trmm;
  const Routine routine = form.mirror != matmul::Mirror::none ? Routine::syrk : of_whole;
  if (call.tiling.kernel == Tiling::Kernel::small) {
    return {routine, "small tiles fill the chip, where cuBLAS's leave most of it idle"};
  }
  return {routine, is_half(call.type)
                       ? "one kernel, where cuBLAS needs another pass or aligned columns"
                       : "the tensor cores multiply 16-bit pieces of the factors"};
}

}  // namespace

Index alignment_of_lines(const ArrayRef& array) {
  const Strided stored = along_memory(array);
  const bool is_dense = has_dense_lines(array);
  return std::gcd(
      is_dense ? array.alignment : widest_access,
      (is_dense ? std::gcd(stored.col_stride, member_stride(array)) : array.shape().rows) *
          size_of(array.type));
}

void plan_tiled_product(TiledFactors factors, Stage finish, PlanData& plan) {
  auto& [work, a, b, symmetry] = factors;
  if (finish.outputs.front().layout() == row_major) {  // (AB)' = B'A'
    a = transposed_factor(std::exchange(b, transposed_factor(a)));
    finish = finish.transposed();
    work.size.result = work.size.result.transposed();
  }
  const auto [result, depth] = work.size;
  const std::optional<Triangular> mask = finish.outputs.front().write_mask;
  const TiledFactor left = transposed_factor(a);
  TiledProduct call{work.type,
                    work.size,
                    fastest_tiling(work, plan.planning),
                    {is_complex(work.type) ? 2 : 1, part_of(left.triangle), part_of(b.triangle)},
                    left.elements,
                    work.has_one_factor ? left.elements : b.elements,
                    work.has_one_factor,
                    finish};
  const bool is_sliced = call.tiling.slices > 1;
  if (symmetry && (is_sliced || !mask)) {
    call.form.result = Part::lower;
    call.form.mirror = symmetry == Symmetry::hermitian && is_complex(work.type)
                           ? matmul::Mirror::hermitian
                           : matmul::Mirror::symmetric;
    plan.note(Rewrite::Kind::symmetry, "one triangle of a product is computed and mirrored");
  } else if (mask && !is_sliced) {
    call.form.result = part_of(mask->triangle);
  }
  if (a.triangle || b.triangle) {
    plan.note(Rewrite::Kind::structure, "a factor is read from its triangle");
  }

  const Shape left_shape{depth, result.rows, left.count};
  const Shape right_shape{depth, result.cols, b.count};
  if (is_half(work.type)) {
    call.left = for_copy_engine(call.left, left_shape, work.type, plan);
    call.right =
        work.has_one_factor ? call.left : for_copy_engine(call.right, right_shape, work.type, plan);
  } else if (call.tiling.piece == ElementType::float16) {
    const ArrayRef of_left = scales_of(call.left, left_shape, plan);
    call.scales = {of_left,
                   work.has_one_factor ? of_left : scales_of(call.right, right_shape, plan)};
  }
  if (call.cuts_ahead()) {
    choose_panel(call);
    call.pieces =
        plan.temporary(ElementType::boolean, {call.layout_of(call.panel).bytes, 1}).address;
  }
  if (!is_sliced) {
    return plan.add(label_of(call), call);
  }
  const ArrayRef slices =
      plan.temporary(computed_type(work.type), {result.rows, result.cols, call.tiling.slices});
  call.form.layers = matmul::Layers::slices;
  call.finish = stored_in(slices, slices.type);
  plan.add(label_of(call), call);
  add_slices(slices, std::move(finish), plan);
}

}  // namespace lazuli::detail
