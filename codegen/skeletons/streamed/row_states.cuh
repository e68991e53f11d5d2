// Reduces each row of a streamed matrix.
#pragma once
#include <lazuli/codegen/skeletons/streamed/held_rows.cuh>

namespace lazuli::detail::device::streamed {

// A thread's terms of one row of a tile, from left to right.
template <class Term, int Size, Bounds Which>
struct RowTerms {
  using Element = Term;
  static constexpr int size = Size / 2;

  const Run<Term, Size>& tile;
  int row;
  Index first;  // the column of the first term
  int last;     // no column that is further than this from the first exists

  __device__ static constexpr int offset_of(int k) { return k / 2 * 8 + k % 2; }
  [[nodiscard]] __device__ bool has(int k) const {
    return Which == Bounds::inside || offset_of(k) <= last;
  }
  __device__ Term operator[](int k) const { return tile.at[k / 2 * 4 + 2 * row + k % 2]; }
};

template <class State, class Row>
__device__ State state_of(const Row& terms) {
  State part = State::none();
#pragma unroll
  for (int k = 0; k < Row::size; ++k) {
    part = terms.has(k) ? State::merge(part, State::of(terms[k])) : part;
  }
  return part;
}

template <class State, class Row>
__device__ void add_row(State& state, const Row& terms) {
  state = State::merge(state, state_of<State>(terms));
}

// A tile's terms are summed in their own type. The long sum of the tiles may have a wider one.
template <class T, class Row>
__device__ void add_row(Sum<T>& sum, const Row& terms) {
  sum.total += state_of<Sum<typename Row::Element>>(terms).total;
}

// Where the plain sum of squares is of medium size, no term needed scaling.
template <class R, class Row>
__device__ void add_row(Norm<R>& norm, const Row& terms) {
  using OfTile = Norm<typename Row::Element>;
  typename Row::Element squares = 0;
#pragma unroll
  for (int k = 0; k < Row::size; ++k) {
    squares = terms.has(k) ? fma(terms[k], terms[k], squares) : squares;
  }
  if (OfTile::lower_limit * OfTile::lower_limit < squares &&
      squares < OfTile::upper_limit * OfTile::upper_limit) {
    norm.medium += squares;
  } else {
    norm = norm.merge(norm, norm.of(R{state_of<OfTile>(terms).result()}));
  }
}

// Finding the extreme and then its place takes a third of the instructions that merging would. A
// column past the end loses to every other by its position.
template <class T, End Which, class Row>
__device__ void add_row(PositionOfExtreme<T, Which>& state, const Row& terms) {
  const auto extreme = state_of<Extreme<T, Which>>(terms);
  int offset = 0;
#pragma unroll
  for (int k = Row::size - 1; k >= 0; --k) {
    offset = terms[k] == extreme.value ? Row::offset_of(k) : offset;
  }
  if (is_nan(extreme.value)) {
#pragma unroll
    for (int k = Row::size - 1; k >= 0; --k) {
      offset = is_nan(terms[k]) ? Row::offset_of(k) : offset;
    }
  }
  state = state.merge(state, {extreme.value, terms.first + offset});
}

template <class First, class Rest, class Row>
__device__ void add_row(Both<First, Rest>& both, const Row& terms) {
  add_row(both.first, terms);
  add_row(both.rest, terms);
}

// A sink of the streamed kernel.
template <Form F, class State>
struct RowStates {
  State rows[2] = {State::none(), State::none()};

  template <class Term>
  __device__ static bool ignores(Term term) {
    using Least = Extreme<Term, End::lowest>;
    using Greatest = Extreme<Term, End::highest>;
    return ((is_same<State, Sum<double>> || is_same<State, Sum<Index>> ||
             is_same<State, Norm<double>>) &&
            term == 0) ||
           (is_same<State, Least> && term == Least::none().value) ||
           (is_same<State, Greatest> && term == Greatest::none().value);
  }

  // The tile's columns go from `first` to `first + last`.
  template <class Term, int Size>
  __device__ void add(const Run<Term, Size>& tile, Index first, int last, Ring<F>& /*ring*/) {
    if (last == F.cols - 1) {
      add_rows<Bounds::inside>(tile, first, last);
    } else {
      add_rows<Bounds::checked>(tile, first, last);
    }
  }

  __device__ void merge(const RowStates& other) {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      rows[which] = State::merge(rows[which], other.rows[which]);
    }
  }

  // store(i, state) writes a row's results.
  template <class Matrix, class Store>
  __device__ void finish(const Matrix& matrix, const Store& store) const {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      const State whole =
          over_quad(rows[which], [](const State& a, const State& b) { return State::merge(a, b); });
      if (lane() % 4 == 0 && matrix.rows.has_row(which)) {
        store(matrix.rows.row(which), whole);
      }
    }
  }

 private:
  template <Bounds Which, class Term, int Size>
  __device__ void add_rows(const Run<Term, Size>& tile, Index first, int last) {
    const int own = Fragment<F.cols>::n_of(0);
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      add_row(rows[which], RowTerms<Term, Size, Which>{tile, which, first + own, last - own});
    }
  }
};

}  // namespace lazuli::detail::device::streamed
