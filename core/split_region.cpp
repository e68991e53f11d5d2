// The members of Region for an array whose rows are split over ranks.
#include <lazuli/core/region.hpp>

#include <lazuli/core/buffer.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <atomic>

namespace lazuli::detail {
namespace {

// No memory lies so high. Views of a split array overlap there as those of a whole one would, and
// in the same way on every rank.
std::byte* unused_addresses(Index bytes) {
  constexpr std::uint64_t lowest = std::uint64_t{1} << 62;
  constexpr std::uint64_t page = 4096;
  static std::atomic<std::uint64_t> used = 0;
  const std::uint64_t size = (static_cast<std::uint64_t>(bytes) / page + 2) * page;
  const std::uint64_t start = used.fetch_add(size);
  if (start + size >= lowest) {
    throw OutOfMemory("[allocate] a process can make 2^62 bytes of split arrays in all");
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is compared, and never followed
  return reinterpret_cast<std::byte*>(lowest + start);
}

}  // namespace

void Region::deal_out(const Communicator& group) {
  if (shape().count != 1) {
    require_plain(device_.split_over(&group), "a batch");
  }
  const RankRuns runs{&group, shape().rows};
  split_ = std::make_shared<const Split>(
      Split{runs, nullptr, tight({runs.own_rows(), shape().cols}, layout_), true});
}

// A rank without rows has a buffer too, so that all ranks know the same of it.
void Region::allocate_own_rows() {
  Split split = *split_;
  const Index bytes = std::max(bytes_for(split.local.shape, type_), size_of(type_));
  split.runs.group->on_every_rank([&] { owner_ = std::make_shared<Buffer>(device_, bytes); });
  first_ = unused_addresses(bytes_for(shape(), type_));
  split.first = owner_->data();
  split_ = std::make_shared<const Split>(split);
}

Region Region::local() const {
  Region region = *this;
  if (split_) {
    region.first_ = split_->first;
    region.strided_ = split_->local;
    region.split_.reset();
  }
  return region;
}

Region::Split Region::Split::part(const Window& window, ElementType type) const {
  if (window.shape.rows > 1 && (window.row_step != 1 || window.shear != 0)) {
    throw ShapeError(
        "[split] a view of a split array has to keep its rows in order, so it cannot be a diagonal "
        "or reversed: take that of a whole copy, X.to(default_device())");
  }
  const RankRuns some{runs.group, runs.dealt, runs.top + window.top, window.shape.rows};
  const Index skipped = std::clamp<Index>(window.top - runs.own_start(), 0, local.shape.rows);
  const Window own{{some.own_rows(), window.shape.cols}, skipped, window.left, 1, window.col_step};
  const Index offset = window.shape.empty() ? 0 : local.offset(own.top, own.left);
  return {some, first + offset * size_of(type), own.onto(local),
          is_all && some == runs && window.shape.cols == local.shape.cols};
}

void Region::refuse_memory() const {
  throw DeviceError(text("[split] the rows of this ", shape(), " array are on ",
                         split_->runs.group->size,
                         " ranks, so it has no memory of its own: use local(), or copy it with "
                         "to(default_device())"));
}

}  // namespace lazuli::detail
