#include <lazuli/codegen/skeletons/batch/fused_batch.hpp>

#include <lazuli/codegen/steps/conflicts.hpp>
#include <lazuli/codegen/steps/stage_builder.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

ArrayRef columns_as_members(ArrayRef ref) {
  const auto [shape, down, across, batch_stride] = ref.strided;
  ref.strided = {{shape.rows, 1, shape.cols}, down, 0, across};
  return ref;
}

BatchWork copy_of(const ArrayRef& from, const ArrayRef& to) {
  return {Stage{.program = {{Instruction::Kind::load, from.type}},
                .inputs = {from},
                .numbers = {},
                .outputs = {},
                .results = {0}},
          {from},
          to,
          0};
}

// Neighbouring threads have the rows of one member and then of the next, so these should go on
// through the banks of shared memory.
Index pitch_for(Shape member, ElementType type) {
  const Index banks = 128 / std::max<Index>(size_of(type), 4);
  const Index size = member.rows * member.cols;
  if (size + member.rows < banks || member.cols == 1) {
    return member.rows * (member.cols | 1);
  }
  return size + ((member.rows - size) % banks + banks) % banks;
}

class FusedBatchBuilder {
 public:
  explicit FusedBatchBuilder(std::span<const StepData> later) : later_(later) {}

  void add(const BatchWork& step) {
    FusedBatch::Step& added = call_.steps.emplace_back();
    added.shape = step.result.shape();
    added.work = step.work;
    for (const ArrayRef& input : step.inputs) {
      added.inputs.push_back(view_of(input));
      // A formula conjugates for itself.
      added.inputs.back().conjugated =
          input.conjugated && !std::holds_alternative<Stage>(step.work);
    }
    added.result = new_view(step.result, is_needed_later(step.result) ? Role::written : Role::kept);
    call_.count = std::max(call_.count, step.result.shape().count);
    call_.total_flops += step.flops;
  }

  std::optional<StepData> finish() && {
    constexpr Index most_bytes = 44 << 10;
    constexpr Index enough_bytes = 30 << 10;
    Index bytes_each = 0;
    Index room = most_bytes;
    for (const auto& [role, array, pitch] : buffers()) {
      bytes_each += role == Role::counter ? 0 : pitch * size_of(array.type);
      room -= pitch == 0 ? array.shape().rows * array.shape().cols * size_of(array.type) : 0;
    }
    if (bytes_each > room || buffers().size() > 64) {
      return std::nullopt;
    }
    // A power of two fills the block's threads evenly.
    int& members = call_.members_per_block;
    while (members < 512 && members * bytes_each * 3 < enough_bytes * 2 &&
           members * bytes_each * 2 <= room) {
      members *= 2;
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

  // The same elements down columns, and in one if they can be.
  static ArrayRef in_order(const ArrayRef& ref) {
    ArrayRef ordered = ref.flipped({ref.layout() == row_major, ref.conjugated});
    const auto [rows, cols, count] = ordered.shape();
    ordered.strided.batch_stride = member_stride(ref);
    if (ordered.is_one_line()) {
      ordered.strided = {
          {rows * cols, 1, count}, ordered.strided.increment(), 0, member_stride(ref)};
    }
    ordered.strided.shape.count = member_stride(ref) == 0 ? 1 : count;
    return ordered;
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
  if (const auto* product = std::get_if<BatchGemm>(&step.call)) {
    return {{FusedBatch::Product{product->a.shape().cols}, step.inputs, product->c, step.flops()}};
  }
  if (const auto* solve = std::get_if<BatchSolve>(&step.call)) {
    return {{solve->method, step.inputs, solve->x, step.flops()}};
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
  BatchWork work{loop->body, {}, columns_as_members(step.outputs.front()), step.flops()};
  std::ranges::transform(step.inputs, std::back_inserter(work.inputs), columns_as_members);
  return work;
}

}  // namespace

std::optional<BatchWork> batch_work_of(const StepData& step) {
  std::optional<BatchWork> work = any_batch_work(step);
  const auto is_small = [&](const ArrayRef& ref) {
    const Shape shape = ref.shape();
    return std::holds_alternative<Stage>(work->work)
               ? shape.rows * shape.cols <= largest_fused_member * largest_fused_member
               : std::max(shape.rows, shape.cols) <= largest_fused_member;
  };
  return work && is_small(work->result) && std::ranges::all_of(work->inputs, is_small)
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
