#include <lazuli/codegen/skeletons/small/buffers.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail {
namespace {

using SmallBuffer = SmallKernel::Buffer;

Accesses accesses_of(const SmallKernel::Work& work) {
  Accesses all = std::visit([](const auto& step) { return step.accesses(); }, work);
  std::erase_if(all.inputs, [](const ArrayRef& input) { return input.is_counter(); });
  if (all.reads_outputs) {  // the others are only written
    all.inputs.push_back(all.outputs.front());
  }
  return all;
}

void add_array(SmallKernel& call, const ArrayRef& array) {
  const Index origin = array.address.offset / size_of(array.type);
  const auto [rows, cols, count] = array.shape();
  const Index first = origin + array.strided.lowest_offset();
  const Index end = first + (rows - 1) * std::abs(array.strided.row_stride) +
                    (cols - 1) * std::abs(array.strided.col_stride) + 1;
  const std::size_t k = call.buffer_of(array);
  if (k == call.buffers.size()) {
    call.buffers.push_back({{array}, first, end});
  }
  SmallBuffer& buffer = call.buffers[k];
  buffer.first = std::min(buffer.first, first);
  buffer.end = std::max(buffer.end, end);
  find_or_append(buffer.arrays, array, [&](const ArrayRef& known) {
    return known.address.home == array.address.home && known.overlaps == array.overlaps &&
           known.type == array.type;
  });
}

// A copy has to be the only way to its elements, and mostly made of elements that are used.
bool can_be_copied(const SmallBuffer& buffer, const SmallKernel& call) {
  constexpr Index longest = 2048;
  const auto clashes = [&](const ArrayRef& own) {
    const auto overlaps = [&](const ArrayRef& array) {
      return own.overlap_with(array) == Overlap::partial ||
             array.overlap_with(own) == Overlap::partial;
    };
    return own.type != buffer.type() ||
           std::ranges::any_of(call.buffers, [&](const SmallBuffer& other) {
             return std::ranges::any_of(other.arrays, overlaps);
           });
  };
  return buffer.end - buffer.first <= longest && std::ranges::none_of(buffer.arrays, clashes);
}

// Follows which elements of the copies have been written, to find those that need loading.
class Coverage {
 public:
  explicit Coverage(SmallKernel& call) : call_(call) {
    for (const SmallBuffer& buffer : call.buffers) {
      written_.emplace_back(buffer.place ? buffer.end - buffer.first : 0);
    }
  }

  void read(const ArrayRef& array) {
    SmallBuffer& buffer = call_.buffers[call_.buffer_of(array)];
    bool is_new = !buffer.place;
    for_each_flag(array, [&](auto is_written) { is_new = is_new || !is_written; });
    if (is_new) {
      buffer.is_loaded = true;
      add_once(call_.inputs, array);
    }
  }

  void write(const ArrayRef& array) {
    for_each_flag(array, [](auto is_written) { is_written = true; });
    add_once(call_.buffers[call_.buffer_of(array)].place ? call_.stored_at_the_end
                                                         : call_.written_in_place,
             array);
  }

 private:
  static void add_once(std::vector<ArrayRef>& arrays, const ArrayRef& array) {
    find_or_append(arrays, array, [&](const ArrayRef& known) {
      return array.overlaps == known.overlaps && array.coincides_with(known);
    });
  }

  template <class Visit>
  void for_each_flag(const ArrayRef& array, const Visit& visit) {
    const std::size_t k = call_.buffer_of(array);
    const Index origin = array.address.offset / size_of(array.type) - call_.buffers[k].first;
    const Shape shape = call_.buffers[k].place ? array.distinct_shape() : Shape{0, 0};
    for (Index j = 0; j < shape.cols; ++j) {
      for (Index i = 0; i < shape.rows; ++i) {
        visit(written_[k][origin + array.strided.offset(i, j)]);
      }
    }
  }

  SmallKernel& call_;
  std::vector<std::vector<bool>> written_;
};

}  // namespace

void place_buffers(SmallKernel& call) {
  constexpr Index most_bytes = 48 << 10;
  std::vector<Accesses> steps;
  for (const SmallKernel::Work& work : call.works) {
    const Accesses& step = steps.emplace_back(accesses_of(work));
    for (const std::vector<ArrayRef>* arrays : {&step.inputs, &step.outputs}) {
      for (const ArrayRef& array : *arrays) {
        add_array(call, array);
      }
    }
  }
  for (SmallBuffer& buffer : call.buffers) {
    const Index bytes = (buffer.end - buffer.first) * size_of(buffer.type());
    if (call.shared_bytes + bytes <= most_bytes && can_be_copied(buffer, call)) {
      buffer.place = call.shared_bytes;
      call.shared_bytes += device::divide_up(bytes, widest_access) * widest_access;
    }
  }
  Coverage coverage(call);
  for (const Accesses& step : steps) {
    std::ranges::for_each(step.inputs, [&](const ArrayRef& array) { coverage.read(array); });
    std::ranges::for_each(step.outputs, [&](const ArrayRef& array) { coverage.write(array); });
  }
}

}  // namespace lazuli::detail
