#include <lazuli/codegen/skeletons/batch/member_buffers.hpp>

#include <ranges>

namespace lazuli::detail {
namespace {

using MemberBuffer = FusedBatch::Buffer;
using MemberStep = FusedBatch::Step;
using MemberView = FusedBatch::View;

Index banks_for(ElementType type) { return 128 / std::max<Index>(size_of(type), 4); }

Index size_of_member(const MemberBuffer& buffer) {
  return buffer.array.shape().rows * buffer.array.shape().cols;
}

bool is_for_teams(const MemberStep& step, const FusedBatch& call) {
  return is_for_teams(step.work, call.buffers[step.results.front().buffer].array.type,
                      step.shape.rows);
}

bool goes_down_columns(const MemberView& view, Shape shape) {
  return (shape.rows == 1 || view.row_stride == 1) &&
         (shape.cols == 1 || view.col_stride == shape.rows);
}

// Whether the view has all of its buffer, and that could hold the other.
bool has_room_for(const MemberView& view, const MemberBuffer& other, Shape shape,
                  const FusedBatch& call) {
  const MemberBuffer& own = call.buffers[view.buffer];
  return own.role != FusedBatch::Role::counter && own.array.type == other.array.type &&
         (own.pitch == 0) == (other.pitch == 0) && size_of_member(own) == size_of_member(other) &&
         size_of_member(own) == shape.rows * shape.cols;
}

// A piece of a decomposition is stored from where it was made.
void drop_copies_of_pieces(FusedBatch& call) {
  std::vector<bool> is_piece(call.buffers.size());
  std::vector<MemberStep> left;
  for (MemberStep& step : call.steps) {
    const auto* stage = std::get_if<Stage>(&step.work);
    MemberBuffer& to = call.buffers[step.results.front().buffer];
    if (stage != nullptr && stage->program.size() == 1 && step.inputs.size() == 1 &&
        is_piece[step.inputs.front().buffer] &&
        goes_down_columns(step.inputs.front(), step.shape) &&
        goes_down_columns(step.results.front(), step.shape) &&
        has_room_for(step.inputs.front(), to, step.shape, call)) {
      to.lies_in = step.inputs.front().buffer;
      continue;
    }
    for (const MemberView& result : step.results) {
      is_piece[result.buffer] = std::holds_alternative<Method>(step.work);
    }
    left.push_back(std::move(step));
  }
  call.steps = std::move(left);
}

// A factorisation reads all of a member before it writes any, so its factors may take the place of
// a matrix that is no longer needed. QR copies the matrix element by element.
void factorise_in_place(FusedBatch& call) {
  std::vector<int> uses(call.buffers.size());
  for (std::size_t k = 0; k < call.buffers.size(); ++k) {
    const MemberBuffer& buffer = call.buffers[k];
    uses[k] += buffer.role == FusedBatch::Role::written ? 1 : 0;
    if (buffer.lies_in) {
      ++uses[*buffer.lies_in];
      ++uses[k];
    }
  }
  for (const MemberStep& step : std::views::reverse(call.steps)) {
    for (const MemberView& input : step.inputs) {
      ++uses[input.buffer];
    }
    if (!is_for_teams(step, call)) {
      continue;
    }
    const auto* method = std::get_if<Method>(&step.work);
    const bool solves = method == nullptr && step.results.size() > 1;
    const Shape shape = solves ? Shape{step.shape.rows, step.shape.rows} : step.shape;
    const MemberView& matrix = step.inputs.front();
    MemberBuffer& factors = call.buffers[step.results[solves ? 1 : 0].buffer];
    if (uses[matrix.buffer] == 1 && has_room_for(matrix, factors, shape, call) &&
        (method == nullptr || *method != Method::qr || goes_down_columns(matrix, shape))) {
      factors.lies_in = matrix.buffer;
    }
  }
}

// The lanes of a team read neighbours, and the next team's should start in the banks after those.
// An odd pitch also suits a thread for each member.
void choose_pitches_for_teams(FusedBatch& call) {
  const Index after = std::max(call.threads / call.members_per_block, 1) | 1;
  for (MemberBuffer& buffer : call.buffers) {
    const Index size = size_of_member(buffer);
    const Index banks = banks_for(buffer.array.type);
    if (buffer.pitch != 0) {
      buffer.pitch =
          size <= banks || after == 1 ? size | 1 : size + ((after - size) % banks + banks) % banks;
    }
  }
}

Index bytes_of_buffers(const FusedBatch& call) {
  Index bytes = 0;
  for (const MemberBuffer& buffer : call.buffers) {
    if (buffer.role != FusedBatch::Role::counter && !buffer.lies_in &&
        !call.is_in_registers(buffer)) {
      bytes += std::max(buffer.pitch * call.members_per_block, size_of_member(buffer)) *
               size_of(buffer.array.type);
    }
  }
  return bytes;
}

// It pays where steps hand tiny members on to each other, and there are enough to fill the chip.
bool suits_a_thread_for_each(const FusedBatch& call) {
  const auto is_tiny = [](const MemberBuffer& buffer) {
    const bool is_shared_result = buffer.pitch == 0 && buffer.role == FusedBatch::Role::written;
    return size_of_member(buffer) * size_of(buffer.array.type) <= 144 && !is_shared_result;
  };
  const auto multiplies = [](const MemberStep& step) {
    return std::holds_alternative<FusedBatch::Product>(step.work);
  };
  const auto needs_a_team = [&](const MemberStep& step) { return is_for_teams(step, call); };
  return call.count >= 1 << 14 && call.steps.size() > 1 &&
         std::ranges::all_of(call.buffers, is_tiny) &&
         std::ranges::any_of(call.steps, multiplies) &&
         std::ranges::none_of(call.steps, needs_a_team);
}

// An odd pitch keeps the threads' members in different banks.
FusedBatch with_a_thread_for_each(FusedBatch call) {
  call.work_unit = FusedBatch::WorkUnit::member;
  call.members_per_block = call.threads;
  for (MemberBuffer& buffer : call.buffers) {
    const bool has_members = buffer.pitch != 0 && !call.is_in_registers(buffer);
    buffer.pitch = has_members ? size_of_member(buffer) | 1 : 0;
  }
  return call;
}

}  // namespace

// Neighbouring threads have the rows of one member and then of the next, so these should go on
// through the banks of shared memory.
Index pitch_for(Shape member, ElementType type) {
  const Index banks = banks_for(type);
  const Index size = member.rows * member.cols;
  if (size + member.rows < banks || member.cols == 1) {
    return member.rows * (member.cols | 1);
  }
  return size + ((member.rows - size) % banks + banks) % banks;
}

bool is_for_teams(const FusedBatch::Work& work, ElementType type, Index order) {
  const auto* solves = std::get_if<device::BatchMethod>(&work);
  return solves != nullptr ? !fits_a_thread(*solves, type, order)
                           : std::holds_alternative<Method>(work);
}

bool lay_out_buffers(FusedBatch& call) {
  constexpr Index most_bytes = 44 << 10;
  constexpr Index enough_bytes = 20 << 10;
  if (call.buffers.size() > 64) {
    return false;
  }
  if (suits_a_thread_for_each(call)) {
    if (FusedBatch by_threads = with_a_thread_for_each(call);
        bytes_of_buffers(by_threads) <= most_bytes) {
      call = std::move(by_threads);
      return true;
    }
  }
  drop_copies_of_pieces(call);
  factorise_in_place(call);
  const bool has_teams = std::ranges::any_of(
      call.steps, [&](const MemberStep& step) { return is_for_teams(step, call); });
  const auto bytes_for = [&](int members) {
    call.members_per_block = members;
    if (has_teams) {
      // A team is at most a warp, and an idle one would still hold its registers.
      call.threads = std::min(32 * members, FusedBatch::most_threads);
      choose_pitches_for_teams(call);
    }
    return bytes_of_buffers(call);
  };
  // A power of two fills the block's threads evenly.
  int members = 1;
  while (members < 512 && bytes_for(2 * members) - bytes_for(members) < enough_bytes &&
         bytes_for(2 * members) <= most_bytes) {
    members *= 2;
  }
  return bytes_for(members) <= most_bytes;
}

}  // namespace lazuli::detail
