// A square matrix in a block's registers, of which each team of `Width` lanes has one column.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>

namespace lazuli::detail::device {

// A member that takes `from` may leave out the rows before that one.
template <class T, int Order, int Width>
class TeamColumn {
 public:
  using Team = Lanes<Width>;

  TeamColumn() = default;
  template <class From>
  __device__ explicit TeamColumn(const TeamColumn<From, Order, Width>& other) {
#pragma unroll
    for (int e = 0; e < each; ++e) {
      at_[e] = T{other.at_[e]};
    }
  }

  __device__ static int number() { return thread() / Width; }
  // The teams of a warp take the same branches.
  __device__ static bool is_in_warp(int column) { return column * Width / warp_size == warp(); }
  __device__ static bool has_warp_past(int column) {
    return (column + 1) * Width / warp_size <= warp();
  }

  // Calls visit(element, row) for the thread's elements.
  template <class Visit>
  __device__ void for_each(const Visit& visit, int from = 0) {
    constexpr int together = 4;  // elements whose loads no branch comes between
#pragma unroll
    for (int first = 0; first < each; first += together) {
      if ((first + together) * Width > from) {
#pragma unroll
        for (int e = first; e < min(first + together, each); ++e) {
          visit(at_[e], e * Width + Team::rank());
        }
      }
    }
  }

  [[nodiscard]] __device__ T element(int i) const { return Team::element(at_, i); }

  // The sum of term(element, row).
  template <class Term>
  __device__ auto sum(const Term& term, int from = 0) {
    decltype(term(T{}, 0)) own{};
    for_each([&](T element, int i) { own = own + term(element, i); }, from);
    return Team::total(own);
  }

  // v.h()*column
  __device__ T along(const T* v, int from = 0) {
    T own{};
    for_each([&](T element, int i) { own = multiply_add(conj(v[i]), element, own); }, from);
    return Team::total(own);
  }

  __device__ void subtract(T factor, const T* v, int from = 0) {
    for_each([&](T& element, int i) { element = multiply_add(-factor, v[i], element); }, from);
  }

 private:
  template <class, int, int>
  friend class TeamColumn;
  static constexpr int each = Order / Width;

  T at_[each];
};

}  // namespace lazuli::detail::device
