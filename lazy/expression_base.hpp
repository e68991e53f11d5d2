// The members that arrays, views and formulas all have.
#pragma once

#include <lazuli/codegen/runtime/execute.hpp>
#include <lazuli/codegen/runtime/transfer.hpp>
#include <lazuli/core/indexing.hpp>
#include <lazuli/lazy/concepts.hpp>

#include <vector>

namespace lazuli {
namespace detail {

template <Expression E>
auto transpose(const E& e);
template <Expression E>
auto conjugate(const E& e);
template <Expression E>
Region evaluate(const E& e);
template <Dimension D, Expression E, Expression I>
auto select_lines(E& e, const I& idx);

}  // namespace detail

// `Derived` has extent(), and part<Rank>(window): a view for stored elements, else a formula.
template <class Derived, Element T, Rank R>
class ExpressionBase : public detail::ExpressionTag {
 public:
  using value_type = T;
  static constexpr Rank rank = R;

  [[nodiscard]] Index rows() const { return detail::known("rows", shape()).rows; }
  [[nodiscard]] Index cols() const { return detail::known("cols", shape()).cols; }
  [[nodiscard]] Index size() const { return detail::known("size", shape()).size(); }
  [[nodiscard]] Index count() const
    requires(R == Rank::batch)
  {
    return shape().count;
  }
  [[nodiscard]] Device device() const { return self().extent().home(); }

  [[nodiscard]] auto t() const { return detail::transpose(self()); }
  [[nodiscard]] auto h() const { return detail::transpose(detail::conjugate(self())); }

  // Each comes twice, because the view of a const array is read-only.
  // clang-format off
  [[nodiscard]] auto block(Index i, Index j, Index m, Index n)       { return block_of(self(), i, j, m, n); }
  [[nodiscard]] auto block(Index i, Index j, Index m, Index n) const { return block_of(self(), i, j, m, n); }
  [[nodiscard]] auto row(Index i)                    { return row_of(self(), i); }
  [[nodiscard]] auto row(Index i) const              { return row_of(self(), i); }
  [[nodiscard]] auto col(Index j)                    { return col_of(self(), j); }
  [[nodiscard]] auto col(Index j) const              { return col_of(self(), j); }
  [[nodiscard]] auto diag()                          { return diag_of(self()); }
  [[nodiscard]] auto diag() const                    { return diag_of(self()); }
  [[nodiscard]] auto segment(Index i, Index n)       { return segment_of(self(), i, n); }
  [[nodiscard]] auto segment(Index i, Index n) const { return segment_of(self(), i, n); }
  [[nodiscard]] auto reversed()                      { return reversed_of(self()); }
  [[nodiscard]] auto reversed() const                { return reversed_of(self()); }
  template <Expression I> [[nodiscard]] auto rows(const I& idx)             { return detail::select_lines<detail::Dimension::rows>(self(), idx); }
  template <Expression I> [[nodiscard]] auto rows(const I& idx) const       { return detail::select_lines<detail::Dimension::rows>(self(), idx); }
  template <Expression I> [[nodiscard]] auto cols(const I& idx)             { return detail::select_lines<detail::Dimension::cols>(self(), idx); }
  template <Expression I> [[nodiscard]] auto cols(const I& idx) const       { return detail::select_lines<detail::Dimension::cols>(self(), idx); }
  template <Expression I> [[nodiscard]] auto operator[](const I& idx)       { return picked_from(self(), idx); }
  template <Expression I> [[nodiscard]] auto operator[](const I& idx) const { return picked_from(self(), idx); }
  // clang-format on

  // These read on the host, and so wait for the device.
  [[nodiscard]] T at(Index i, Index j) const {
    static_assert(R != Rank::batch,
                  "lazuli: at(i, j) needs a matrix; of a batch write Q[k].at(i, j)");
    return read(self().template part<Rank::matrix>(detail::element_window(shape(), i, j)));
  }

  [[nodiscard]] T at(Index i) const {
    static_assert(detail::is_vector(R),
                  "lazuli: at(i) needs a vector; for a matrix write at(i, j)");
    return read(self().template part<R>(detail::element_window(shape(), R, i)));
  }

  // Only for their messages: an element on a GPU has no reference.
  template <std::integral I, std::integral... Js>
  T& operator()(I i, Js... /*js*/) const {
    return ExpressionBase::operator[](i);
  }
  template <std::integral I>
  T& operator[](I /*i*/) const {
    static_assert(R != Rank::batch, "lazuli: a formula has no member to view; write eval(e)[k]");
    static_assert(R == Rank::batch,
                  "lazuli: elements are not indexed; read one with at(i, j), write one with "
                  "set(i, j, v), or copy them all with to_host()");
    __builtin_unreachable();
  }

  [[nodiscard]] T value() const {
    static_assert(R == Rank::scalar, "lazuli: value() needs a scalar; write at(i, j) or to_host()");
    return read(self());
  }

  [[nodiscard]] std::vector<T> to_host(Layout layout = col_major) const {
    const detail::Region result = detail::evaluate(self());
    // A vector of bool has no bytes to write.
    using Elements = std::vector<std::conditional_t<std::same_as<T, bool>, char, T>>;
    Elements elements = detail::made_on_host("to_host", size() * Index{sizeof(T)}, [&] {
      return Elements(static_cast<std::size_t>(size()));
    });
    detail::read_on_host(result, on_host(elements.data(), shape(), layout));
    if constexpr (std::same_as<T, bool>) {
      return detail::made_on_host("to_host", size() / 8, [&] {
        return std::vector<bool>(elements.begin(), elements.end());
      });
    } else {
      return elements;
    }
  }

  // Only for its message: a conversion would hide a wait.
  // clang-format off
  template <Numeric N>
    requires(R == Rank::scalar && !std::same_as<N, bool>)
  operator N() const = delete;  // lazuli: a scalar stays on its device; read it with .value(), or keep it in a Scalar
  // clang-format on

  // For `if (norm(r) < tolerance)`.
  explicit operator bool() const
    requires std::same_as<T, bool>
  {
    static_assert(R == Rank::scalar,
                  "lazuli: an array is not true or false; write all_of(e) or any_of(e)");
    return read(self());
  }

 protected:
  [[nodiscard]] Derived& self() { return static_cast<Derived&>(*this); }
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }
  [[nodiscard]] detail::Shape shape() const { return self().extent().shape; }

  static detail::Region on_host(const void* data, detail::Shape shape, Layout layout = col_major) {
    return detail::Region::borrow_host(data, detail::element_type_of<T>, shape, layout);
  }

 private:
  // The same part of each member is a batch again.
  static constexpr Rank of_part(Rank usual) { return R == Rank::batch ? R : usual; }

  template <class E>
  static T read(const E& element) {
    T value{};
    detail::read_on_host(detail::evaluate(element), on_host(&value, {1, 1}));
    return value;
  }

  template <class Self, Expression I>
  static auto picked_from(Self& e, const I& idx) {
    using detail::Dimension;
    static_assert(
        R == Rank::batch || detail::is_vector(R),
        "lazuli: [idx] needs a vector or a batch; for a matrix write rows(idx) or cols(idx)");
    constexpr auto along_vector = R == Rank::row ? Dimension::cols : Dimension::rows;
    return detail::select_lines<R == Rank::batch ? Dimension::members : along_vector>(e, idx);
  }

  template <class Self>
  static auto block_of(Self& e, Index i, Index j, Index m, Index n) {
    return e.template part<of_part(Rank::matrix)>(
        detail::block_window(e.extent().shape, i, j, m, n));
  }

  template <class Self>
  static auto row_of(Self& e, Index i) {
    return e.template part<of_part(Rank::row)>(detail::row_window(e.extent().shape, i));
  }

  template <class Self>
  static auto col_of(Self& e, Index j) {
    return e.template part<of_part(Rank::column)>(detail::col_window(e.extent().shape, j));
  }

  template <class Self>
  static auto diag_of(Self& e) {
    static_assert(R >= Rank::matrix, "lazuli: diag() takes the diagonal of a matrix, not a vector");
    return e.template part<of_part(Rank::column)>(detail::diagonal_window(e.extent().shape));
  }

  template <class Self>
  static auto segment_of(Self& e, Index i, Index n) {
    static_assert(detail::is_vector(R),
                  "lazuli: segment() needs a vector; for a matrix write block()");
    return e.template part<R>(detail::segment_window(e.extent().shape, R, i, n));
  }

  template <class Self>
  static auto reversed_of(Self& e) {
    static_assert(detail::is_vector(R),
                  "lazuli: reversed() needs a vector, such as a row or a column");
    return e.template part<R>(detail::reversed_window(e.extent().shape, R));
  }
};

}  // namespace lazuli
