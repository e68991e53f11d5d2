#include <lazuli/codegen/skeletons/batch/fused_batch.hpp>

#include <lazuli/codegen/skeletons/batch/member_buffers.hpp>
#include <lazuli/codegen/steps/conflicts.hpp>
#include <lazuli/codegen/steps/stage_builder.hpp>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

ArrayRef columns_as_members(ArrayRef ref) {
  const auto [shape, down, across, batch_stride] = ref.strided;
  ref.strided = {{shape.rows, 1, shape.cols}, down, 0, across};
  return ref;
}

// The same elements down columns, and in one if they can be.
ArrayRef in_order(const ArrayRef& ref) {
  ArrayRef ordered = ref.flipped({ref.layout() == row_major, ref.conjugated});
  const auto [rows, cols, count] = ordered.shape();
  ordered.strided.batch_stride = member_stride(ref);
  if (ordered.is_one_line()) {
    ordered.strided = {{rows * cols, 1, count}, ordered.strided.increment(), 0, member_stride(ref)};
  }
  ordered.strided.shape.count = member_stride(ref) == 0 ? 1 : count;
  return ordered;
}

BatchWork copy_of(const ArrayRef& from, const ArrayRef& to) {
  return {Stage{.program = {{Instruction::Kind::load, from.type}},
                .inputs = {from},
                .numbers = {},
                .outputs = {},
                .results = {0}},
          {from},
          {to},
          0};
}

// A solve by teams needs room for its factors. It and LU need some for the scales of the rows.
std::vector<ArrayRef> rooms_of(const BatchWork& step) {
  const ElementType type = step.results.front().type;
  const auto [n, cols, count] = step.results.front().shape();
  const auto room = [](ElementType of, Shape shape) {
    return ArrayRef{{BufferKind::temporary, {.index = std::numeric_limits<std::size_t>::max()}},
                    of,
                    tight(shape, col_major)};
  };
  const ArrayRef scales = room(real_type(type), {n, 1, count});
  if (const auto* method = std::get_if<Method>(&step.work)) {
    return *method == Method::lu ? std::vector{scales} : std::vector<ArrayRef>{};
  }
  const bool solves = is_for_teams(step.work, type, n) &&
                      std::get<device::BatchMethod>(step.work) != device::BatchMethod::cholesky;
  return solves ? std::vector{room(type, {n, n, count}), scales} : std::vector<ArrayRef>{};
}

class FusedBatchBuilder {
 public:
  explicit FusedBatchBuilder(std::span<const StepData> later) : later_(later) {}

  void add(const BatchWork& step) {
    FusedBatch::Step& added = call_.steps.emplace_back();
    const bool decomposes = std::holds_alternative<Method>(step.work);
    added.shape = (decomposes ? step.inputs : step.results).front().shape();
    added.work = step.work;
    for (const ArrayRef& input : step.inputs) {
      added.inputs.push_back(view_of(input));
      // A formula conjugates for itself.
      added.inputs.back().conjugated =
          input.conjugated && !std::holds_alternative<Stage>(step.work);
    }
    for (const ArrayRef& result : step.results) {
      if (const std::optional<std::size_t> outdated = buffer_to_be_stored_in(result)) {
        buffers()[*outdated].role = Role::kept;
      }
      added.results.push_back(
          new_view(result, is_needed_later(result) ? Role::written : Role::kept));
    }
    for (const ArrayRef& room : rooms_of(step)) {
      added.results.push_back(new_view(room, Role::kept));
    }
    call_.count = std::max(call_.count, step.count());
    call_.total_flops += step.flops;
  }

  std::optional<StepData> finish() && {
    if (!lay_out_buffers(call_)) {
      return std::nullopt;
    }
    return StepData({Routine::batch, "small members stay on chip for the whole statement"},
                    std::move(call_));
  }

 private:
  using Role = FusedBatch::Role;

  std::vector<FusedBatch::Buffer>& buffers() { return call_.buffers; }

  [[nodiscard]] bool is_needed_later(const ArrayRef& result) const {
    return result.address.home != BufferKind::temporary ||
           std::ranges::any_of(later_, [&](const StepData& step) { return uses(step, result); });
  }

  std::optional<std::size_t> buffer_to_be_stored_in(const ArrayRef& ref) {
    for (std::size_t k = 0; k < buffers().size(); ++k) {
      if (buffers()[k].role == Role::written && is_same_batch(buffers()[k].array, ref)) {
        return k;
      }
    }
    return std::nullopt;
  }

  static FusedBatch::View view_in(std::size_t buffer, const ArrayRef& ref) {
    const Shape shape = ref.shape();
    return ref.layout() == row_major ? FusedBatch::View{buffer, 0, shape.cols, 1}
                                     : FusedBatch::View{buffer, 0, 1, shape.rows};
  }

  FusedBatch::View new_view(const ArrayRef& ref, Role role) {
    const ArrayRef array = role == Role::counter ? ref : in_order(ref);
    const Shape member =
        ref.layout() == row_major && ref.shape().rows > 1 ? ref.shape().transposed() : ref.shape();
    buffers().push_back(
        {role, array, array.strided.batch_stride == 0 ? 0 : pitch_for(member, ref.type)});
    return view_in(buffers().size() - 1, ref);
  }

  FusedBatch::View view_of(const ArrayRef& ref) {
    if (ref.is_counter()) {
      return new_view(ref, Role::counter);
    }
    if (const std::optional<std::size_t> latest = buffer_to_be_stored_in(ref)) {
      return view_in(*latest, ref);
    }
    const ArrayRef wanted = in_order(ref);
    for (std::size_t k = 0; k < buffers().size(); ++k) {
      const ArrayRef& array = buffers()[k].array;
      const bool is_made_here =
          buffers()[k].role == Role::kept || buffers()[k].role == Role::written;
      if (is_made_here && array.address.home == BufferKind::temporary &&
          ref.overlap_with(array) != Overlap::none) {
        return {k, ref.address.offset / size_of(ref.type), ref.strided.row_stride,
                ref.strided.col_stride};
      }
      if (buffers()[k].role == Role::read && array.address == wanted.address &&
          array.type == wanted.type && array.strided.walks_like(wanted.strided)) {
        return view_in(k, ref);
      }
    }
    return new_view(ref, Role::read);
  }

  std::span<const StepData> later_;
  FusedBatch call_{};
};

std::optional<BatchWork> any_batch_work(const StepData& step) {
  if (const auto* product = std::get_if<BatchGemm>(&step.call);
      product != nullptr && is_blas_type(product->a.type)) {
    return {
        {FusedBatch::Product{product->a.shape().cols}, step.inputs, {product->c}, step.flops()}};
  }
  if (const auto* solve = std::get_if<BatchSolve>(&step.call)) {
    return {{solve->method, step.inputs, {solve->x}, step.flops()}};
  }
  if (const auto* factorise = std::get_if<BatchFactorise>(&step.call)) {
    if (factorise->method == Method::lu &&
        is_too_long_for_a_warp(factorise->a.type, factorise->a.shape().rows)) {
      return std::nullopt;
    }
    return {{factorise->method, step.inputs, factorise->results, step.flops()}};
  }
  if (std::holds_alternative<BatchCopy>(step.call) ||
      (std::holds_alternative<Copy>(step.call) && step.outputs.front().shape().count > 1)) {
    return copy_of(step.inputs.front(), step.outputs.front());
  }
  const auto* loop = std::get_if<LoopKernel>(&step.call);
  if (loop == nullptr || loop->columns != LoopKernel::Columns::members ||
      !loop->body.tables.empty()) {
    return std::nullopt;
  }
  BatchWork work{loop->body, {}, {columns_as_members(step.outputs.front())}, step.flops()};
  std::ranges::transform(step.inputs, std::back_inserter(work.inputs), columns_as_members);
  return work;
}

}  // namespace

bool is_same_batch(const ArrayRef& destination, const ArrayRef& other) {
  const ArrayRef one = in_order(destination);
  const ArrayRef two = in_order(other);
  return destination.address.home == BufferKind::destination && two.coincides_with(one) &&
         one.shape() == two.shape() && member_stride(one) == member_stride(two);
}

std::optional<BatchWork> batch_work_of(const StepData& step, Index largest) {
  std::optional<BatchWork> work = any_batch_work(step);
  const auto is_small = [&](const ArrayRef& ref) {
    const Shape shape = ref.shape();
    return std::holds_alternative<Stage>(work->work) ? shape.rows * shape.cols <= largest * largest
                                                     : std::max(shape.rows, shape.cols) <= largest;
  };
  return work && std::ranges::all_of(work->results, is_small) &&
                 std::ranges::all_of(work->inputs, is_small)
             ? work
             : std::nullopt;
}

std::optional<StepData> fused_batch_of(std::span<const BatchWork> run,
                                       std::span<const StepData> later) {
  FusedBatchBuilder builder(later);
  for (const BatchWork& step : run) {
    builder.add(step);
  }
  return std::move(builder).finish();
}

}  // namespace lazuli::detail
