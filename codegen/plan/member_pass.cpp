#include <lazuli/codegen/plan/member_pass.hpp>

#include <lazuli/codegen/plan/conflicts.hpp>
#include <lazuli/codegen/plan/costs.hpp>
#include <lazuli/codegen/plan/generated.hpp>
#include <lazuli/codegen/plan/stage_builder.hpp>

namespace lazuli::detail {
namespace {

Place columns_as_members(Place place) {
  const auto [shape, down, across, batch_stride] = place.strided;
  place.strided = {{shape.rows, 1, shape.cols}, down, 0, across};
  return place;
}

MemberWork copy_of(const Place& from, const Place& to) {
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

class PassBuilder {
 public:
  explicit PassBuilder(std::span<const StepData> later) : later_(later) {}

  void add(const MemberWork& step) {
    MemberKernel::Step& added = pass_.kernel.steps.emplace_back();
    added.shape = step.result.shape();
    std::visit([&](const auto& work) { added.work = this->kernel_form(work); }, step.work);
    for (const Place& input : step.inputs) {
      added.inputs.push_back(view_of(input));
      // A formula conjugates for itself.
      added.inputs.back().conjugated =
          input.conjugated && !std::holds_alternative<Stage>(step.work);
    }
    added.result = new_view(step.result, is_needed_later(step.result) ? Role::written : Role::kept);
    pass_.count = std::max(pass_.count, step.result.shape().count);
    pass_.flops += step.flops;
  }

  std::optional<StepData> finish() && {
    StepData step{
        {Routine::batch, "small members stay on chip for the whole statement"}, {}, {}, {}};
    constexpr Index most_bytes = 44 << 10;
    constexpr Index enough_bytes = 30 << 10;
    Index bytes_each = 0;
    Index room = most_bytes;
    for (std::size_t k = 0; k < buffers().size(); ++k) {
      const MemberKernel::Buffer& buffer = buffers()[k];
      bytes_each += buffer.role == Role::counter ? 0 : buffer.pitch * size_of(buffer.type);
      room -= buffer.pitch == 0 ? buffer.rows * buffer.cols * size_of(buffer.type) : 0;
      if (buffer.role != Role::kept) {
        (buffer.role == Role::written ? step.outputs : step.inputs).push_back(pass_.arrays[k]);
      }
    }
    if (bytes_each > room || buffers().size() > 64) {
      return std::nullopt;
    }
    // A power of two fills the block's threads evenly.
    int& members = pass_.kernel.members;
    while (members < 512 && members * bytes_each * 3 < enough_bytes * 2 &&
           members * bytes_each * 2 <= room) {
      members *= 2;
    }
    step.call = std::move(pass_);
    return step;
  }

 private:
  using Role = MemberKernel::Role;
  using Work = decltype(MemberKernel::Step::work);

  std::vector<MemberKernel::Buffer>& buffers() { return pass_.kernel.buffers; }

  static Work kernel_form(const auto& work) { return work; }
  Work kernel_form(const Stage& formula) { return kernel_of(pass_.formulas.emplace_back(formula)); }

  [[nodiscard]] bool is_needed_later(const Place& result) const {
    return result.address.home != Home::temporary ||
           std::ranges::any_of(later_, [&](const StepData& step) { return uses(step, result); });
  }

  // The same elements down columns, and in one if they can be.
  static Place in_order(const Place& place) {
    Place ordered = place.flipped({place.grain() == row_major, place.conjugated});
    const auto [rows, cols, count] = ordered.shape();
    ordered.strided.batch_stride = member_stride(place);
    if (ordered.is_one_line()) {
      ordered.strided = {
          {rows * cols, 1, count}, ordered.strided.increment(), 0, member_stride(place)};
    }
    ordered.strided.shape.count = member_stride(place) == 0 ? 1 : count;
    return ordered;
  }

  static MemberKernel::View view_in(std::size_t buffer, const Place& place) {
    const Shape shape = place.shape();
    return place.grain() == row_major ? MemberKernel::View{buffer, 0, shape.cols, 1}
                                      : MemberKernel::View{buffer, 0, 1, shape.rows};
  }

  MemberKernel::View new_view(const Place& place, Role role) {
    const Place& array = pass_.arrays.emplace_back(role == Role::counter ? place : in_order(place));
    const auto [shape, down, across, stride] = array.strided;
    const Shape member = place.grain() == row_major && place.shape().rows > 1
                             ? place.shape().transposed()
                             : place.shape();
    buffers().push_back(
        {role, place.type, shape.rows, shape.cols, stride == 0 ? 0 : pitch_for(member, place.type),
         shape.cols == 1 && (down == 1 || shape.rows == 1) && stride == shape.rows});
    return view_in(buffers().size() - 1, place);
  }

  MemberKernel::View view_of(const Place& place) {
    if (place.is_counter()) {
      return new_view(place, Role::counter);
    }
    const Place wanted = in_order(place);
    for (std::size_t k = 0; k < buffers().size(); ++k) {
      const Place& array = pass_.arrays[k];
      const bool is_made_here =
          buffers()[k].role == Role::kept || buffers()[k].role == Role::written;
      if (is_made_here && array.address.home == Home::temporary &&
          place.overlap_with(array) != Overlap::none) {
        return {k, place.address.offset / size_of(place.type), place.strided.row_stride,
                place.strided.col_stride};
      }
      if (buffers()[k].role == Role::read && array.address == wanted.address &&
          array.type == wanted.type && array.strided.walks_like(wanted.strided)) {
        return view_in(k, place);
      }
    }
    return new_view(place, Role::read);
  }

  std::span<const StepData> later_;
  MemberPass pass_{};
};

std::optional<MemberWork> any_member_work(const StepData& step) {
  if (const auto* product = std::get_if<BatchGemm>(&step.call)) {
    return {
        {MemberKernel::Product{product->a.shape().cols}, step.inputs, product->c, flops_of(step)}};
  }
  if (const auto* solve = std::get_if<BatchSolve>(&step.call)) {
    return {{solve->method, step.inputs, solve->x, flops_of(step)}};
  }
  if (std::holds_alternative<BatchCopy>(step.call) ||
      (std::holds_alternative<Copy>(step.call) && step.outputs.front().shape().count > 1)) {
    return copy_of(step.inputs.front(), step.outputs.front());
  }
  const auto* pass = std::get_if<Pass>(&step.call);
  if (pass == nullptr || step.label.routine != Routine::batch) {
    return std::nullopt;
  }
  MemberWork work{pass->body, {}, columns_as_members(step.outputs.front()), flops_of(step)};
  std::ranges::transform(step.inputs, std::back_inserter(work.inputs), columns_as_members);
  return work;
}

}  // namespace

std::optional<MemberWork> member_work_of(const StepData& step) {
  std::optional<MemberWork> work = any_member_work(step);
  constexpr Index largest_member = MemberKernel::largest_member;
  const auto is_small = [&](const Place& place) {
    const Shape shape = place.shape();
    return std::holds_alternative<Stage>(work->work)
               ? shape.rows * shape.cols <= largest_member * largest_member
               : std::max(shape.rows, shape.cols) <= largest_member;
  };
  return work && is_small(work->result) && std::ranges::all_of(work->inputs, is_small)
             ? work
             : std::nullopt;
}

std::optional<StepData> member_pass_of(std::span<const MemberWork> run,
                                       std::span<const StepData> later) {
  PassBuilder builder(later);
  for (const MemberWork& step : run) {
    builder.add(step);
  }
  return std::move(builder).finish();
}

}  // namespace lazuli::detail
