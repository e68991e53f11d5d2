// view(object) for the standard containers, and what the opt-in headers for other libraries share.
// The object must live, and keep its memory, until the device has finished with it.
#pragma once

#include <lazuli/view.hpp>

#include <span>
#include <vector>

namespace lazuli {
namespace detail {

// Our name for another library's element with the same bits.
template <class T>
struct OurElement {
  using Type = T;
};

template <class T>
  requires(sizeof(T) == 2 * sizeof(typename T::value_type) && requires(T number) { number.imag(); })
struct OurElement<T> {
  using Type = std::complex<typename T::value_type>;
};

// From one size and stride for each axis that this rank has.
inline Strided strided_of(Rank rank, std::span<const Index> sizes, std::span<const Index> strides) {
  switch (rank) {
    case Rank::scalar:
      return {{1, 1}};
    case Rank::column:
      return {{sizes[0], 1}, strides[0], 1};
    case Rank::row:
      return {{1, sizes[0]}, 1, strides[0]};
    case Rank::matrix:
      return {{sizes[0], sizes[1]}, strides[0], strides[1]};
    case Rank::batch:
      break;
  }
  return {{sizes[1], sizes[2], sizes[0]}, strides[1], strides[2], strides[0]};
}

template <Rank R, class Theirs>
[[nodiscard]] auto view_of(Theirs* first, const Strided& strided) {
  using T = typename OurElement<std::remove_const_t<Theirs>>::Type;
  static_assert(Element<T>,
                "lazuli: a view needs float, double, complex, 16-bit float, Index (std::int64_t) "
                "or bool elements; convert them first");
  constexpr bool is_const = std::is_const_v<Theirs>;
  const Region region = Region::borrow_strided(first, element_type_of<T>, strided,
                                               is_const ? Access::read_only : Access::writable);
  return View<std::conditional_t<is_const, const T, T>, R>(
      is_vector(R) ? region.seen_as(strided, col_major) : region);
}

template <class Theirs>
[[nodiscard]] auto column_of(Theirs* first, std::size_t size) {
  return view_of<Rank::column>(first, tight({static_cast<Index>(size), 1}, col_major));
}

// `Owner` is as a forwarding reference deduces it.
template <class Owner>
constexpr void check_outlives_its_view() {
  static_assert(std::is_lvalue_reference_v<Owner>,
                "lazuli: a view of a temporary would dangle; give the object a name first");
}

template <class V>
concept StandardVector =
    std::derived_from<Plain<V>, std::vector<ValueOf<V>, typename Plain<V>::allocator_type>>;

}  // namespace detail

template <class T, std::size_t Size>
[[nodiscard]] auto view(std::span<T, Size> elements) {
  return detail::column_of(elements.data(), elements.size());
}

template <detail::StandardVector V>
[[nodiscard]] auto view(V&& elements) {
  detail::check_outlives_its_view<V>();
  static_assert(!std::same_as<detail::ValueOf<V>, bool>,
                "lazuli: a std::vector<bool> has no bytes to view; use an array of bool");
  return detail::column_of(elements.data(), elements.size());
}

}  // namespace lazuli
