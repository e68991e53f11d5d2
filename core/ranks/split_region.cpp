// The members of Region for an array that is split over ranks.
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

// The same elements, with the last row first.
Window from_its_last_row(Window window) {
  window.top += (window.shape.rows - 1) * window.row_step;
  window.left += (window.shape.rows - 1) * window.shear;
  window.row_step = -window.row_step;
  window.shear = -window.shear;
  return window;
}

}  // namespace

void Region::deal_out(Device placement) {
  Shape own = shape();
  const Dealt dealt = own.count != 1 ? Dealt::members : placement.dealt();
  Index& lines = dealt == Dealt::members ? own.count : own.rows;
  const RankRuns runs{placement.group(), lines};
  lines = runs.own().count;
  split_ = std::make_shared<const Split>(Split{runs, dealt, nullptr, tight(own, layout_), true});
}

// A rank without rows has a buffer too, so that all ranks know the same of it.
void Region::allocate_own_part() {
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

Region Region::own_part_as_in(const Split& split) const {
  const Run own = split.runs.own();
  if (split.dealt == Dealt::rows) {
    return part({{own.count, shape().cols}, own.first});
  }
  Region members = *this;
  members.first_ += own.first * strided_.batch_stride * size_of(type_);
  members.strided_.shape.count = own.count;
  return members;
}

Region::Split Region::Split::part(Window window, ElementType type) const {
  Split some = *this;
  if (dealt == Dealt::rows) {
    if (is_upside_down) {
      window.top = runs.lines - 1 - window.top;
      window.row_step = -window.row_step;
    }
    some.is_upside_down = window.row_step < 0 && window.shape.rows > 1;
    window = some.is_upside_down ? from_its_last_row(window) : window;
    window.row_step = std::max<Index>(window.row_step, 1);
    some.runs.lines = window.shape.rows;
    some.runs.top += window.top * runs.step;
    some.runs.step *= window.row_step;
    const Run own = some.runs.own();
    window.top += own.first * window.row_step - runs.own().first;
    window.left += own.first * window.shear;
    window.shape.rows = own.count;
  }
  some.local = window.onto(local);
  some.first +=
      some.local.shape.empty() ? 0 : local.offset(window.top, window.left) * size_of(type);
  some.is_all = is_all && some.runs == runs && some.local.shape == local.shape;
  return some;
}

// All the rows of a member lie on one rank. A batch of one may have been dealt out by its rows.
Region::Split Region::Split::member(Index k, ElementType type) const {
  Split one = *this;
  if (dealt == Dealt::members) {
    const Index rows = local.shape.rows;
    one.dealt = Dealt::rows;
    one.runs = {
        .group = runs.group, .dealt = runs.dealt, .lines = rows, .top = k * rows, .grain = rows};
    one.local.shape = {one.runs.own().count, local.shape.cols};
    one.first +=
        one.local.shape.empty() ? 0 : (k - runs.own().first) * local.batch_stride * size_of(type);
    one.is_all = is_all && runs.lines == 1;
  }
  return one;
}

void Region::refuse_memory() const {
  throw DeviceError(text("[split] this ", shape(), " array lies on ", split_->runs.group->size,
                         " ranks, so it has no memory of its own: use local(), or copy it with "
                         "to(default_device())"));
}

}  // namespace lazuli::detail
