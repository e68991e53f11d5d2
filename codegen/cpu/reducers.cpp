#include <lazuli/codegen/cpu/operations.hpp>
#include <lazuli/codegen/element/reducer_states.hpp>

#include <algorithm>

namespace lazuli::detail::cpu_backend {
namespace {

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

template <class State, class T, class Second>
struct Terms {
  const T* terms;
  const Second* seconds;

  [[nodiscard]] State at(Index k) const {
    if constexpr (std::is_void_v<Second>) {
      return State::of(terms[k]);
    } else {
      return State::of(terms[k], seconds[k]);
    }
  }

  [[nodiscard]] State of_line(Index first, Index count) const {
    if constexpr (requires { State::upper_limit; }) {
      // Nearly always, the plain sum of squares is in the middle range, and so lost nothing.
      using R = std::remove_const_t<decltype(State::upper_limit)>;
      const R* parts = reinterpret_cast<const R*>(terms + first);
      const R squares =
          merged<device::Sum<R>>(std::same_as<T, R> ? count : 2 * count, [&](Index k) {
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

template <class State, class T, class Second>
void fold(void* room, const void* first, const void* second, Shape block, ReduceTo reduce_to) {
  auto* states = static_cast<State*>(room);
  const Terms<State, T, Second> terms{static_cast<const T*>(first),
                                      static_cast<const Second*>(second)};
  const auto add = [states](Index line, State more) {
    states[line] = State::merge(states[line], more);
  };
  if (reduce_to == ReduceTo::scalar) {
    add(0, terms.of_line(0, block.size()));
  } else if (reduce_to == ReduceTo::per_col) {
    for (Index j = 0; j < block.cols; ++j) {
      add(j, terms.of_line(j * block.rows, block.rows));
    }
  } else if (block.rows < block.cols) {
    for (Index i = 0; i < block.rows; ++i) {
      add(i, merged<State>(block.cols, [&](Index j) { return terms.at(j * block.rows + i); }));
    }
  } else {
    for (Index j = 0; j < block.cols; ++j) {
      for (Index i = 0; i < block.rows; ++i) {
        add(i, terms.at(j * block.rows + i));
      }
    }
  }
}

template <class State>
void clear(void* room, Index count) {
  std::fill_n(static_cast<State*>(room), count, State::none());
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

template <class State, class T, class Second = void>
BlockReducer reducer() {
  return {sizeof(State), &clear<State>, &fold<State, T, Second>, &merge<State>, &results<State>};
}

}  // namespace

void add_product(ElementType type, void* sums, const void* block, Shape shape, const void* x,
                 Index increment) {
  with_blas_type(type, [&]<class E>(E /*zero*/) {
    using T = Computed<E>;
    auto* states = static_cast<device::Sum<T>*>(sums);
    for (Index j = 0; j < shape.cols; ++j) {
      const T* column = static_cast<const T*>(block) + j * shape.rows;
      const T factor = static_cast<const T*>(x)[j * increment];
      for (Index i = 0; i < shape.rows; ++i) {
        states[i].total = states[i].total + column[i] * factor;
      }
    }
  });
}

BlockReducer reducer_for(const Accumulator& accumulator) {
  const auto for_state = [&]<class State, class T>(State /*none*/, T term) {
    if constexpr (!requires { State::of(term); }) {
      return reducer<State, T, Index>();  // each term comes with its position
    } else if constexpr (std::same_as<State, device::Sum<T>>) {
      return accumulator.operands.size() == 1 ? reducer<State, T>() : reducer<State, T, T>();
    } else {
      return reducer<State, T>();
    }
  };
  return with_state<BlockReducer>(accumulator.reducer, accumulator.type, for_state);
}

}  // namespace lazuli::detail::cpu_backend
