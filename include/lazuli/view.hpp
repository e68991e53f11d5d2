// Views: parts of arrays, and the user's own memory.
#pragma once

#include <lazuli/stored.hpp>

namespace lazuli {

// Copying a view gives another view of the same elements, and assigning to one writes them. As
// with std::span, it is a const `T`, not a const view, that makes them read-only.
template <ViewElement T, Rank R>
class View : public detail::StoredBase<View<T, R>, std::remove_const_t<T>, R> {
  using Value = std::remove_const_t<T>;
  using Base = detail::StoredBase<View, Value, R>;

 public:
  explicit View(detail::Region region) : Base({std::move(region)}) {}
  View(const View&) = default;
  ~View() = default;

  // A whole array, or the read-only form of a view.
  template <detail::Stored Source>
    requires(detail::rank_of<Source> == R && !std::same_as<detail::Plain<Source>, View> &&
             std::convertible_to<decltype(std::declval<Source&>().data()), T*>)
  View(Source&& source) : Base({source.region()}) {}

  // NOLINTNEXTLINE(cert-oop54-cpp): every assignment allows for overlap
  const View& operator=(const View& other) const { return operator= <View>(other); }

  template <Expression E>
  const View& operator=(const E& e) const {
    detail::Storage destination = writable().storage();
    detail::assign<Value, R>(destination, e);
    return *this;
  }

  const View& operator=(std::initializer_list<Value> elements) const
    requires(detail::is_vector(R))
  {
    const auto host =
        this->on_host(elements.begin(), detail::vector_shape(R, std::ssize(elements)));
    return *this = View(detail::copy_from_host(host, this->device(), col_major));
  }

  // Points this view at another's elements.
  void rebind(const View& other) { this->storage_ = other.storage_; }

  [[nodiscard]] T* data() const { return this->lowest(); }

  template <Numeric N>
  void fill(const N& number) const {
    detail::fill<Value>(writable().region(), number);
  }
  void fill(const Value& number) const { fill<Value>(number); }

  void set(Index i, Index j, Value value) const { writable().write(i, j, value); }
  void set(Index i, Value value) const { writable().write(i, value); }

  template <Rank PartRank>
  [[nodiscard]] View<T, PartRank> part(const detail::Window& window) const {
    return View<T, PartRank>(this->region().part(window));
  }

  [[nodiscard]] View<T, Rank::matrix> operator[](Index k) const {
    if constexpr (R != Rank::batch) {
      Base::operator[](k);
    }
    return View<T, Rank::matrix>(this->region().member(k));
  }

  // Exchanges the elements.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): so that it outranks std::swap
  friend void swap(View a, View b) {
    const View saved(detail::copy_to(a.region(), a.device(), a.layout()));
    a = b;
    b = saved;
  }

 private:
  [[nodiscard]] const View& writable() const {
    static_assert(!std::is_const_v<T>,
                  "lazuli: this view is read-only, because its elements are const");
    return *this;
  }
};

template <ViewElement T>
using MatrixView = View<T, Rank::matrix>;
template <ViewElement T>
using VectorView = View<T, Rank::column>;
template <ViewElement T>
using RowView = View<T, Rank::row>;

// The memory must live until the device has finished with it. A read-only view may have a
// leading dimension so small that its columns, or rows, overlap.
template <ViewElement T>
[[nodiscard]] MatrixView<T> matrix_view(T* data, Index rows, Index cols, Layout layout, Index ld) {
  constexpr auto access = std::is_const_v<T> ? detail::Access::read_only : detail::Access::writable;
  return MatrixView<T>(detail::Region::borrow_matrix(
      data, detail::element_type_of<std::remove_const_t<T>>, {rows, cols}, layout, ld, access));
}

template <ViewElement T>
[[nodiscard]] MatrixView<T> matrix_view(T* data, Index rows, Index cols,
                                        Layout layout = col_major) {
  const Index line = layout == row_major ? cols : rows;
  return matrix_view(data, rows, cols, layout, line > 1 ? line : 1);
}

// With a negative increment, `data` is the lowest address and the last element, as in BLAS.
template <ViewElement T>
[[nodiscard]] VectorView<T> vector_view(T* data, Index size, Index inc = 1) {
  return VectorView<T>(detail::Region::borrow_vector(
      data, detail::element_type_of<std::remove_const_t<T>>, size, inc));
}

}  // namespace lazuli
