// What arrays and views have beyond other expressions: their elements are in memory.
#pragma once

#include <lazuli/lazy/indexing.hpp>

#include <utility>

namespace lazuli {

template <Element T>
class Batch;
template <Element T>
class Matrix;
template <Element T, Rank R>
class BasicVector;
template <Element T>
class Scalar;
template <ViewElement T, Rank R>
class View;

namespace detail {

// The array that owns elements of this type and rank.
template <Element T, Rank R>
struct Owner {
  using Type = BasicVector<T, R>;
};
template <Element T>
struct Owner<T, Rank::matrix> {
  using Type = Matrix<T>;
};
template <Element T>
struct Owner<T, Rank::batch> {
  using Type = Batch<T>;
};
template <Element T>
struct Owner<T, Rank::scalar> {
  using Type = Scalar<T>;
};

template <class Derived, Element T, Rank R>
class StoredBase : public ExpressionBase<Derived, T, R> {
 public:
  [[nodiscard]] Layout layout() const { return region().layout(); }

  // The distance between columns, or between rows if the layout is row_major.
  [[nodiscard]] Index ld() const {
    static_assert(R >= Rank::matrix, "lazuli: ld() needs a matrix; a vector has inc()");
    check_leading_dimension(region().strided(), layout());
    return layout() == row_major ? region().strided().row_stride : region().strided().col_stride;
  }

  [[nodiscard]] Index inc() const {
    static_assert(is_vector(R), "lazuli: inc() needs a vector; a matrix has ld()");
    return R == Rank::row ? region().strided().col_stride : region().strided().row_stride;
  }

  // A copy with the same layout.
  [[nodiscard]] typename Owner<T, R>::Type to(Device device) const {
    return typename Owner<T, R>::Type(copy_to(region(), placement_for(R, device), layout()));
  }

  // The row or the member at which local() begins.
  [[nodiscard]] Index first_local_row() const {
    return region().split() != nullptr ? region().split()->runs.own().first : 0;
  }

  [[nodiscard]] const Region& region() const { return storage_.region; }
  [[nodiscard]] const Storage& storage() const { return storage_; }
  [[nodiscard]] Extent extent() const { return region().extent(); }

 protected:
  explicit StoredBase(Storage storage) : storage_(std::move(storage)) {}

  // The lowest address, as in BLAS, where the increment is negative.
  [[nodiscard]] T* lowest() const { return reinterpret_cast<T*>(region().lowest()); }

  template <class Value>
  void write(Index i, Index j, const Value& value) const {
    static_assert(R != Rank::batch,
                  "lazuli: set(i, j, v) needs a matrix; of a batch write Q[k].set(i, j, v)");
    write(element_window(region().shape(), i, j), value);
  }

  template <class Value>
  void write(Index i, const Value& value) const {
    static_assert(is_vector(R),
                  "lazuli: set(i, v) needs a vector; for a matrix write set(i, j, v)");
    write(element_window(region().shape(), R, i), value);
  }

  Storage storage_;

 private:
  void write(const Window& element, const T& value) const {
    write_from_host(this->on_host(&value, {1, 1}), region().part(element));
  }

  template <ScalarExpression E>
  void write(const Window& element, const E& value) const {
    Storage destination{region().part(element)};
    assign<T, Rank::scalar>(destination, value);
  }
};

}  // namespace detail

// `A op= e` is `A = A op e`, so `A *= B` is a matrix product. But `+=` and `-=` take in every
// repeat of an index.
template <detail::Destination D, class E>
  requires detail::Operands<D, E>
decltype(auto) operator+=(D&& destination, E&& e) {
  if constexpr (detail::Picked<D>) {
    return destination.template accumulate<detail::Function::add>(e);
  } else {
    return destination = destination + std::forward<E>(e);
  }
}

template <detail::Destination D, class E>
  requires detail::Operands<D, E>
decltype(auto) operator-=(D&& destination, E&& e) {
  if constexpr (detail::Picked<D>) {
    return destination.template accumulate<detail::Function::subtract>(e);
  } else {
    return destination = destination - std::forward<E>(e);
  }
}

template <detail::Destination D, class E>
  requires detail::Operands<D, E>
decltype(auto) operator*=(D&& destination, E&& e) {
  return destination = destination * std::forward<E>(e);
}

template <detail::Destination D, class E>
  requires detail::Operands<D, E>
decltype(auto) operator%=(D&& destination, E&& e) {
  return destination = destination % std::forward<E>(e);
}

template <detail::Destination D, class E>
  requires detail::Operands<D, E>
decltype(auto) operator/=(D&& destination, E&& e) {
  return destination = destination / std::forward<E>(e);
}

}  // namespace lazuli
