// Views: parts of arrays, and the user's own memory.
#pragma once

#include <lazuli/stored.hpp>

namespace lazuli {

// Copying a view gives another view of the same elements, and assigning a formula to one writes
// them. As with std::span, it is a const `T`, not a const view, that makes them read-only.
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

  // Containers and std::swap assign to named views, and would overwrite the array behind them.
  // clang-format off
  void operator=(const View&) const& = delete;  // lazuli: write v.copy_from(w) for the elements, or v.rebind(w) for the view
  // clang-format on

  // NOLINTNEXTLINE(cert-oop54-cpp): every assignment allows for overlap
  const View& operator=(const View& other) const&& { return operator= <View>(other); }

  template <Numeric N>
  const View& operator=(const N& number) const {
    fill(number);
    return *this;
  }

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
    return operator= <View>(View(detail::copy_from_host(host, this->device(), col_major)));
  }

  // Writes the elements of any expression through this view.
  template <Expression E>
  void copy_from(const E& e) const {
    operator= <E>(e);
  }

  // Points this view at another's elements.
  void rebind(const View& other) { this->storage_ = other.storage_; }

  [[nodiscard]] T* data() const {
    this->region().require_current();
    return this->lowest();
  }

  template <Numeric N>
  void fill(const N& number) const {
    detail::fill<Value>(writable().region(), number);
  }
  void fill(const Value& number) const { fill<Value>(number); }

  void set(Index i, Index j, Value value) const { writable().write(i, j, value); }
  void set(Index i, Value value) const { writable().write(i, value); }
  void set(Index i, Index j, const ScalarExpression auto& value) const {
    writable().write(i, j, value);
  }
  void set(Index i, const ScalarExpression auto& value) const { writable().write(i, value); }

  template <Rank PartRank>
  [[nodiscard]] View<T, PartRank> part(const detail::Window& window) const {
    return View<T, PartRank>(this->region().part(window));
  }

  // This rank's rows of a view of a split array, and all of any other.
  [[nodiscard]] View local() const { return View(this->region().local()); }

  [[nodiscard]] View<T, Rank::matrix> operator[](Index k) const {
    if constexpr (R != Rank::batch) {
      Base::operator[](k);
    }
    return View<T, Rank::matrix>(this->region().member(k));
  }

  template <Expression I>
  [[nodiscard]] auto operator[](const I& idx) const {
    return Base::operator[](idx);
  }

  // Exchanges the elements. Nothing in its types tells that it was called by an algorithm, such as
  // std::reverse, that means to exchange two views in a container; only the caller's name does.
  friend void swap(const View& a, const View& b, std::string_view caller = __builtin_FUNCTION()) {
    detail::check_exchange(a.region().shape(), b.region().shape(), caller);
    detail::exchange_elements(a.writable().region(), b.region());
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
