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
  if (array.packed) {
    return array.packed == upper ? each_packed(PackedUpper{}) : each_packed(PackedLower{});
  }
  const Strided strided = array.strided;
  each([=](Index i, Index j) { return strided.offset(i, j); },
       [](Index /*i*/, Index /*j*/) { return true; });
}

// For the usual strides, it reads along the grain in loops that vectorise. Else it returns false.
template <class T>
bool gather_quickly(const T* first, const Strided& strided, Shape shape, T* buffer) {
  if (strided.row_stride == 0 || strided.row_stride == 1) {
    for (Index j = 0; j < shape.cols; ++j) {
      const T* column = first + j * strided.col_stride;
      if (strided.row_stride == 0) {
        std::fill_n(buffer + j * shape.rows, shape.rows, T(*column));
      } else {
        std::copy_n(column, shape.rows, buffer + j * shape.rows);
      }
    }
    return true;
  }
  if (strided.col_stride != 1 || shape.cols == 1) {
    return false;
  }
  for (Index i = 0; i < shape.rows; ++i) {
    for (Index j = 0; j < shape.cols; ++j) {
      buffer[i + j * shape.rows] = first[i * strided.row_stride + j];
    }
  }
  return true;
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

void prefetch_after(const Place& array, const Block& block, const Bindings& bindings) {
  constexpr Index line = 64;
  constexpr Index lines_in_flight = 32;
  const Index next = block.top + block.shape.rows;
  const Index left = next < array.shape().rows ? block.left : block.left + block.shape.cols;
  if (left < array.shape().cols && in_place(array, block, bindings) != nullptr) {
    const Index top = next % array.shape().rows;
    const auto* first =
        static_cast<const std::byte*>(in_place(array, {top, left, {1, 1}}, bindings));
    const Index bytes =
        std::min((array.shape().rows - top) * size_of(array.type), line * lines_in_flight);
    for (Index offset = 0; offset < bytes; offset += line) {
      __builtin_prefetch(first + offset);
    }
  }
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
    if (!array.packed && gather_quickly(stored + array.strided.offset(block.top, block.left),
                                        array.strided, block.shape, static_cast<T*>(buffer))) {
      return;
    }
    walk(array, block, [=](Index position, Index offset, bool /*is_held*/) {
      static_cast<T*>(buffer)[position] = stored[offset];
    });
  });
}

void scatter(const void* buffer, const Place& array, const Block& block, const Bindings& bindings) {
  with_element_type(array.type, [&]<class T>(T /*zero*/) {
    T* stored = bindings.pointer<T>(array.address);
    if (!array.packed && array.strided.row_stride == 1) {
      for (Index j = 0; j < block.shape.cols; ++j) {
        std::copy_n(static_cast<const T*>(buffer) + j * block.shape.rows, block.shape.rows,
                    stored + array.strided.offset(block.top, block.left + j));
      }
      return;
    }
    walk(array, block, [=](Index position, Index offset, bool is_held) {
      if (is_held) {
        stored[offset] = static_cast<const T*>(buffer)[position];
      }
    });
  });
}

}  // namespace lazuli::detail::cpu_backend
