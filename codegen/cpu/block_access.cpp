#include <lazuli/codegen/cpu/blocks.hpp>
#include <lazuli/codegen/steps/shared/csr.cuh>
#include <lazuli/codegen/steps/shared/table.cuh>

#include <algorithm>

namespace lazuli::detail::cpu_backend {
namespace {

// Calls visit(position in the buffer, offset in the array) on each element of the block or, where
// the array is a target that holds one triangle, on those.
template <class Visit>
void walk(const ArrayRef& array, std::optional<Triangular> held, const Block& block,
          const Visit& visit) {
  const auto each = [&](const auto& offset) {
    for (Index j = block.left; j < block.left + block.shape.cols; ++j) {
      Index first = block.top;
      Index end = block.top + block.shape.rows;
      if (const Index gap = held && held->diag == Diag::unit ? 1 : 0;
          held && held->triangle == upper) {
        end = std::min(end, j + 1 - gap);
      } else if (held) {
        first = std::max(first, j + gap);
      }
      const Index top = (j - block.left) * block.shape.rows - block.top;
      for (Index i = first; i < end; ++i) {
        visit(top + i, offset(i, j));
      }
    }
  };
  const Strided strided = array.strided;
  const auto each_packed = [&]<class Half>(Half /*tag*/) {
    const device::IndexMap map = Half::packed(strided.shape.rows, strided.row_stride);
    each([map](Index i, Index j) { return Half::holds(i, j) ? map(i, j) : map(j, i); });
  };
  if (array.packed) {
    return array.packed == upper ? each_packed(device::Upper{}) : each_packed(device::Lower{});
  }
  each([strided](Index i, Index j) { return strided.offset(i, j); });
}

// A device::Unfolded whose reading is known only now.
template <class Matrix>
struct AsRead {
  device::Reading reading;
  Matrix stored;

  [[nodiscard]] auto or_zero(Index row, Index col) const {
    return device::element_of(
        reading, [&](Index i, Index j) { return stored.or_zero(i, j); }, row, col);
  }
};

// Calls use(element), where element(offset) looks one up.
template <class T, class Use>
void look_up(const ArrayRef& array, const Lookup& lookup, const Bindings& bindings,
             const Use& use) {
  const auto in = [&]<class Matrix>(const Matrix& stored) {
    const AsRead<Matrix> matrix{lookup.reading, stored};
    use([&](Index offset) { return device::element_at(matrix, lookup.first + offset); });
  };
  if (lookup.scheme != StorageScheme::sparse) {
    return in(device::Mapped<T>{bindings.pointer<T>(array.address), lookup.map, lookup.band});
  }
  in(device::Csr<T>{bindings.pattern(lookup.rows), bindings.pointer<T>(array)});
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

void* in_place(const ArrayRef& array, const Block& block, const Bindings& bindings) {
  const Strided& strided = array.strided;
  const bool is_one_run = array.is_plain() && strided.row_stride == 1 &&
                          (block.shape.cols == 1 || strided.col_stride == block.shape.rows);
  return is_one_run ? bindings.pointer<std::byte>(array.address) +
                          strided.offset(block.top, block.left) * size_of(array.type)
                    : nullptr;
}

void prefetch_after(const ArrayRef& array, const Block& block, const Bindings& bindings) {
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

void gather(const ArrayRef& array, const Block& block, void* buffer, const Bindings& bindings) {
  if (array.is_counter()) {
    const Index first = array.address.offset / size_of(array.type);
    return walk(array, {}, block, [=](Index position, Index offset) {
      static_cast<Index*>(buffer)[position] = first + offset;
    });
  }
  with_element_type(array.type, [&]<class T>(T /*zero*/) {
    if (array.lookup) {
      return look_up<T>(array, *array.lookup, bindings, [&](const auto& element) {
        walk(array, {}, block, [&](Index position, Index offset) {
          static_cast<T*>(buffer)[position] = element(offset);
        });
      });
    }
    const T* stored = bindings.pointer<T>(array.address);
    if (!array.packed && gather_quickly(stored + array.strided.offset(block.top, block.left),
                                        array.strided, block.shape, static_cast<T*>(buffer))) {
      return;
    }
    walk(array, {}, block,
         [=](Index position, Index offset) { static_cast<T*>(buffer)[position] = stored[offset]; });
  });
}

void gather_at(const ArrayRef& table, const void* const* positions, Index count, void* buffer,
               const Bindings& bindings) {
  const auto [shape, down, across, batch_stride] = table.strided;
  const device::TableBounds bounds{shape.rows, shape.cols, shape.count, down, across, batch_stride};
  const auto* rows = static_cast<const Index*>(positions[0]);
  const auto* cols = static_cast<const Index*>(positions[1]);
  const auto* members = static_cast<const Index*>(positions[2]);
  const auto fill = [&](const auto& element) {
    auto* results = static_cast<decltype(element(0))*>(buffer);
    for (Index k = 0; k < count; ++k) {
      results[k] = bounds.gather(element, rows[k], cols[k], members != nullptr ? members[k] : 0);
    }
  };
  if (table.is_counter()) {
    return fill([first = table.address.offset / size_of(table.type)](Index offset) {
      return first + offset;
    });
  }
  with_element_type(table.type, [&]<class T>(T /*zero*/) {
    if (table.lookup) {
      return look_up<T>(table, *table.lookup, bindings, fill);
    }
    fill([stored = bindings.pointer<T>(table.address)](Index offset) { return stored[offset]; });
  });
}

void scatter(const void* buffer, const ArrayRef& array, const Block& block,
             const Bindings& bindings) {
  with_element_type(array.type, [&]<class T>(T /*zero*/) {
    T* stored = bindings.pointer<T>(array.address);
    if (array.is_plain() && array.strided.row_stride == 1) {
      for (Index j = 0; j < block.shape.cols; ++j) {
        std::copy_n(static_cast<const T*>(buffer) + j * block.shape.rows, block.shape.rows,
                    stored + array.strided.offset(block.top, block.left + j));
      }
      return;
    }
    walk(array, array.write_mask, block, [=](Index position, Index offset) {
      stored[offset] = static_cast<const T*>(buffer)[position];
    });
  });
}

}  // namespace lazuli::detail::cpu_backend
