// Views of Eigen's matrices, and results as such matrices.
#pragma once

#include <lazuli/lazuli.hpp>

#include <Eigen/Core>

namespace lazuli {
namespace detail {

template <>
struct OurElement<Eigen::half> {
  using Type = float16;
};
template <>
struct OurElement<Eigen::bfloat16> {
  using Type = bfloat16;
};

template <class T>
using EigenElement = std::conditional_t<
    is_half_v<T>, std::conditional_t<std::same_as<T, float16>, Eigen::half, Eigen::bfloat16>, T>;

// A Ref to const elements holds a copy of what it cannot point to.
template <class M>
inline constexpr bool may_own_elements = std::derived_from<M, Eigen::PlainObjectBase<M>>;
template <class M, int Options, class Stride>
inline constexpr bool may_own_elements<Eigen::Ref<const M, Options, Stride>> = true;

template <class M>
concept EigenDense = requires(const Plain<M>& matrix) {
  []<class Derived>(const Eigen::DenseBase<Derived>& /*base*/) {}(matrix);
};

}  // namespace detail

// Of a matrix, an array, a map or a block. What is a column or a row by its type stays one.
template <detail::EigenDense M>
[[nodiscard]] auto view(M&& matrix) {
  using Plain = detail::Plain<M>;
  static_assert((Plain::Flags & Eigen::DirectAccessBit) != 0,
                "lazuli: an Eigen formula has no memory to view; assign it to a matrix first");
  if constexpr (detail::may_own_elements<Plain>) {
    detail::check_outlives_its_view<M>();
  }
  constexpr Rank unless_column = Plain::RowsAtCompileTime == 1 ? Rank::row : Rank::matrix;
  constexpr Rank rank = Plain::ColsAtCompileTime == 1 ? Rank::column : unless_column;
  return detail::view_of<rank>(
      matrix.data(), {{matrix.rows(), matrix.cols()}, matrix.rowStride(), matrix.colStride()});
}

// Computes `e`, and copies it to the host.
template <Expression E>
[[nodiscard]] auto to_eigen(const E& e) {
  static_assert(!BatchExpression<E>, "lazuli: Eigen has no batches; write to_eigen(Q[k])");
  using T = typename E::value_type;
  constexpr int rows = E::rank == Rank::scalar || E::rank == Rank::row ? 1 : Eigen::Dynamic;
  constexpr int cols = E::rank == Rank::scalar || E::rank == Rank::column ? 1 : Eigen::Dynamic;
  const detail::Region value = detail::evaluate(e);
  Eigen::Matrix<detail::EigenElement<T>, rows, cols> result;
  result.resize(e.rows(), e.cols());
  detail::read_on_host(
      value, detail::Region::borrow_host(result.data(), value.type(), value.shape(), col_major));
  return result;
}

}  // namespace lazuli
