#include <lazuli/codegen/cpu/block_access.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>

#include <algorithm>

namespace lazuli::detail::cpu_backend {
namespace {

using device::PackedLower;
using device::PackedUpper;

// Calls visit(position in the buffer, offset in the array, whether the array holds it there).
template <class Visit>
void walk(const Place& array, const Block& block, const Visit& visit) {
  const auto each = [block, &visit](const auto& offset, const auto& holds) {
    Index position = 0;
    for (Index j = block.left; j < block.left + block.shape.cols; ++j) {
      for (Index i = block.top; i < block.top + block.shape.rows; ++i) {
        visit(position++, offset(i, j), holds(i, j));
      }
    }
  };
  const auto each_packed = [&]<class Packing>(Packing /*tag*/) {
    const auto offset = [&](Index i, Index j) {
      return device::symmetric_offset<Packing>(array.shape().rows, i, j) * array.strided.row_stride;
    };
    each(offset, Packing::holds);
  };
  const auto always = [](Index /*i*/, Index /*j*/) { return true; };
  const Index down = array.strided.row_stride;
  const Index across = array.strided.col_stride;
  if (array.packed) {
    array.packed == upper ? each_packed(PackedUpper{}) : each_packed(PackedLower{});
  } else if (down == 1) {  // the constant strides let these two vectorise
    each([=](Index i, Index j) { return i + j * across; }, always);
  } else if (down == 0) {
    each([=](Index /*i*/, Index j) { return j * across; }, always);
  } else {
    each([=](Index i, Index j) { return i * down + j * across; }, always);
  }
}

}  // namespace

void* in_place(const Place& array, const Block& block, const Bindings& bindings) {
  const Strided& strided = array.strided;
  const bool is_one_run = !array.is_counter() && !array.packed && strided.row_stride == 1 &&
                          (block.shape.cols == 1 || strided.col_stride == block.shape.rows);
  return is_one_run ? bindings.pointer<std::byte>(array.address) +
                          strided.offset(block.top, block.left) * size_of(array.type)
                    : nullptr;
}

void gather(const Place& array, const Block& block, void* buffer, const Bindings& bindings) {
  if (array.is_counter()) {
    const Index first = array.address.offset / size_of(array.type);
    return walk(array, block, [=](Index position, Index offset, bool /*is_held*/) {
      static_cast<Index*>(buffer)[position] = first + offset;
    });
  }
  with_element_type(array.type, [&]<class T>(T /*zero*/) {
    const T* stored = bindings.pointer<T>(array.address);
    walk(array, block, [=](Index position, Index offset, bool /*is_held*/) {
      static_cast<T*>(buffer)[position] = stored[offset];
    });
  });
}

void scatter(const void* buffer, const Place& array, const Block& block, const Bindings& bindings) {
  with_element_type(array.type, [&]<class T>(T /*zero*/) {
    T* stored = bindings.pointer<T>(array.address);
    walk(array, block, [=](Index position, Index offset, bool is_held) {
      if (is_held) {
        stored[offset] = static_cast<const T*>(buffer)[position];
      }
    });
  });
}

}  // namespace lazuli::detail::cpu_backend
