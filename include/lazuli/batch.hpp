// Many matrices of one shape. An operation on a batch is that operation on each member.
#pragma once

#include <lazuli/array.hpp>

namespace lazuli {

// The members lie one after another. Copies are deep, and assignment resizes it.
template <Element T>
class Batch : public detail::Array<Batch<T>, T, Rank::batch> {
  using Base = detail::Array<Batch, T, Rank::batch>;

 public:
  // Empty. It takes the device of the first value assigned to it.
  Batch() = default;

  // Zeros.
  Batch(Index count, Index rows, Index cols, Layout layout = col_major,
        Device device = default_device())
      : Base(Base::zeros({rows, cols, count}, layout, device)) {}
  Batch(Index count, Index rows, Index cols, Device device)
      : Batch(count, rows, cols, col_major, device) {}

  template <Expression E>
  Batch(const E& e) : Base(e.device()) {
    this->assign_from(e);
  }

  explicit Batch(detail::Region region) : Base(std::move(region)) {}

  template <Expression E>
  Batch& operator=(const E& e) {
    return this->assign_from(e);
  }

  template <Numeric N>
  Batch& operator=(const N& number) {
    this->fill(number);
    return *this;
  }

  [[nodiscard]] MatrixView<T> operator[](Index k) {
    return MatrixView<T>(this->region().member(k));
  }
  [[nodiscard]] MatrixView<const T> operator[](Index k) const {
    return MatrixView<const T>(this->region().member(k));
  }

  template <Expression I>
  [[nodiscard]] auto operator[](const I& idx) {
    return Base::operator[](idx);
  }
  template <Expression I>
  [[nodiscard]] auto operator[](const I& idx) const {
    return Base::operator[](idx);
  }
};

template <ViewElement T>
using BatchView = View<T, Rank::batch>;

// The members have no gaps. The memory must live until the device has finished with it.
template <ViewElement T>
[[nodiscard]] BatchView<T> batch_view(T* data, Index count, Index rows, Index cols,
                                      Layout layout = col_major) {
  return BatchView<T>(detail::Region::borrow_batch(
      data, detail::element_type_of<std::remove_const_t<T>>, {rows, cols, count}, layout));
}

// Each member has a leading dimension, and starts `stride` elements after the one before. So they
// may have gaps, or interleave.
template <ViewElement T>
[[nodiscard]] BatchView<T> batch_view(T* data, Index count, Index rows, Index cols, Layout layout,
                                      Index ld, Index stride) {
  constexpr auto access = std::is_const_v<T> ? detail::Access::read_only : detail::Access::writable;
  return BatchView<T>(
      detail::Region::borrow_batch(data, detail::element_type_of<std::remove_const_t<T>>,
                                   {rows, cols, count}, layout, ld, stride, access));
}

}  // namespace lazuli
