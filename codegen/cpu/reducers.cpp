#include <lazuli/codegen/cpu/reducers.hpp>

#include <algorithm>

namespace lazuli::detail::cpu_backend {
namespace {

using device::End;

// Merges term(0) to term(count - 1) in independent lanes, which vectorise and keep each chain
// short.
template <class State, class Term>
State merged(Index count, const Term& term) {
  constexpr Index lanes = sizeof(State) <= 8 ? 128 / sizeof(State) : 4;
  State total = State::none();
  Index k = 0;
  if (count >= lanes) {
    std::array<State, lanes> states;
    states.fill(total);
    for (; k + lanes <= count; k += lanes) {
      for (Index lane = 0; lane < lanes; ++lane) {
        states[lane] = State::merge(states[lane], term(k + lane));
      }
    }
    for (Index half = lanes / 2; half > 0; half /= 2) {
      for (Index lane = 0; lane < half; ++lane) {
        states[lane] = State::merge(states[lane], states[lane + half]);
      }
    }
    total = states.front();
  }
  for (; k < count; ++k) {
    total = State::merge(total, term(k));
  }
  return total;
}

template <class State, class T>
struct Terms {
  const T* terms;
  const Index* positions;

  [[nodiscard]] State at(Index k) const {
    if constexpr (requires { State::of(terms[k]); }) {
      return State::of(terms[k]);
    } else {
      return State::of(terms[k], positions[k]);
    }
  }

  [[nodiscard]] State of_line(Index first, Index count) const {
    if constexpr (requires { State::upper_limit; }) {
      // Nearly always, the plain sum of squares is in the middle range, and so lost nothing.
      using R = std::remove_const_t<decltype(State::upper_limit)>;
      const R* parts = reinterpret_cast<const R*>(terms + first);
      const R squares = merged<device::Sum<R>>(count * Index{sizeof(T) / sizeof(R)}, [&](Index k) {
                          return device::Sum<R>{parts[k] * parts[k]};
                        }).total;
      if (squares >= State::lower_limit * State::lower_limit &&
          squares <= State::upper_limit * State::upper_limit) {
        return {0, squares, 0};
      }
    }
    return merged<State>(count, [&](Index k) { return at(first + k); });
  }
};

template <class State, class T>
void fold(void* room, const void* elements, const Index* positions, Shape block, Keep keep) {
  auto* states = static_cast<State*>(room);
  const Terms<State, T> terms{static_cast<const T*>(elements), positions};
  if (keep == Keep::nothing) {
    *states = terms.of_line(0, block.size());
  } else if (keep == Keep::cols) {
    for (Index j = 0; j < block.cols; ++j) {
      states[j] = terms.of_line(j * block.rows, block.rows);
    }
  } else if (block.rows < block.cols) {
    for (Index i = 0; i < block.rows; ++i) {
      states[i] = merged<State>(block.cols, [&](Index j) { return terms.at(j * block.rows + i); });
    }
  } else {
    for (Index i = 0; i < block.rows; ++i) {
      states[i] = terms.at(i);
    }
    for (Index j = 1; j < block.cols; ++j) {
      for (Index i = 0; i < block.rows; ++i) {
        states[i] = State::merge(states[i], terms.at(j * block.rows + i));
      }
    }
  }
}

template <class State>
void merge(void* room, const void* more, Index count) {
  auto* states = static_cast<State*>(room);
  std::transform(states, states + count, static_cast<const State*>(more), states,
                 [](State a, State b) { return State::merge(a, b); });
}

template <class State>
void results(void* room, const void* finished, Index count) {
  const auto* states = static_cast<const State*>(finished);
  std::transform(states, states + count, static_cast<decltype(states->result())*>(room),
                 [](State state) { return state.result(); });
}

template <class State, class T>
BlockReducer reducer() {
  static_assert(sizeof(State) <= words_per_state * sizeof(Number));
  return {&fold<State, T>, &merge<State>, &results<State>};
}

template <class T>
BlockReducer ordering_reducer(Reducer which) {
  switch (which) {
    case Reducer::min:
      return reducer<device::Extreme<T, End::lowest>, T>();
    case Reducer::max:
      return reducer<device::Extreme<T, End::highest>, T>();
    case Reducer::argmin:
      return reducer<device::PositionOfExtreme<T, End::lowest>, T>();
    default:
      return reducer<device::PositionOfExtreme<T, End::highest>, T>();
  }
}

}  // namespace

BlockReducer reducer_for(const Accumulator& accumulator) {
  const auto& [which, type, operands] = accumulator;
  if (which == Reducer::sum && type == ElementType::index) {
    return reducer<device::Sum<Index>, Index>();
  }
  if (which == Reducer::sum || which == Reducer::norm) {
    return with_blas_type(type, [is_sum = which == Reducer::sum]<class T>(T /*zero*/) {
      return is_sum ? reducer<device::Sum<Computed<T>>, Computed<T>>()
                    : reducer<device::Norm<Real<T>>, Computed<T>>();
    });
  }
  if (type == ElementType::index) {
    return ordering_reducer<Index>(which);
  }
  return is_double_precision(type) ? ordering_reducer<double>(which)
                                   : ordering_reducer<float>(which);
}

}  // namespace lazuli::detail::cpu_backend
