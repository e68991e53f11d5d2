// What the iterative solvers take: a matrix formula or a function, and their options.
#pragma once

#include <lazuli/core/iteration.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/lazy/structure.hpp>
#include <lazuli/sparse_formulas.hpp>

namespace lazuli {
namespace detail {

template <class M>
struct Preconditioner {
  M inverse;
};

template <Expression V>
struct FirstGuess {
  V x;
};

template <class O>
inline constexpr bool is_preconditioner = false;
template <class M>
inline constexpr bool is_preconditioner<Preconditioner<M>> = true;

template <class O>
inline constexpr bool is_first_guess = false;
template <class V>
inline constexpr bool is_first_guess<FirstGuess<V>> = true;

// Each at most once, in any order.
template <class... Options>
concept SolverOptions = ((is_preconditioner<Options> || is_first_guess<Options>) && ...) &&
                        (0 + ... + int{is_preconditioner<Options>}) <= 1 &&
                        (0 + ... + int{is_first_guess<Options>}) <= 1;

// A matrix formula, or a function from a column to a formula of a column.
template <class A, Expression V>
auto applied_to(const A& a, const V& v) {
  if constexpr (Expression<A>) {
    static_assert(MatrixExpression<A>, "lazuli: an iterative solver takes a matrix or a function");
    return a * v;
  } else {
    return a(v);
  }
}

// The elements of a solution, which are complex if those of either operand are.
template <class A, Expression V>
using SolutionOf = std::conditional_t<
    is_complex_v<ValueOf<V>>, ValueOf<V>,
    ValueOf<decltype(applied_to(std::declval<const A&>(), std::declval<const V&>()))>>;

// The same as a function, which checks its shapes.
template <class A>
auto checked_operator(std::string_view solver, std::string_view what, const A& a, Index order) {
  if constexpr (Expression<A>) {
    check_operator(solver, what, a.extent().shape, order);
  }
  return [=, &a](const auto& v) {
    auto result = applied_to(a, v);
    check_vector(solver, "result of a function", result.size(), order);
    return result;
  };
}

inline auto preconditioner_among(std::string_view /*solver*/, Index /*order*/) {
  return [](const auto& r) { return tree_of(r); };
}

template <class First, class... Rest>
auto preconditioner_among(std::string_view solver, Index order, const First& first,
                          const Rest&... rest) {
  if constexpr (!is_preconditioner<First>) {
    return preconditioner_among(solver, order, rest...);
  } else if constexpr (is_diagonal_factor<decltype(first.inverse)>() &&
                       strength_of<decltype(first.inverse)>() == Strength::array) {
    // Its diagonal is found once, and not at each step.
    check_operator(solver, "preconditioner", first.inverse.extent().shape, order);
    return [scales = eval(first.inverse.block(0, 0, order, order).diag())](const auto& r) {
      return scales % r;
    };
  } else {
    return checked_operator(solver, "preconditioner", first.inverse, order);
  }
}

// It leaves x as it is if there is none.
template <Element T, class... Options>
void take_first_guess([[maybe_unused]] std::string_view solver, [[maybe_unused]] Vector<T>& x,
                      const Options&... options) {
  const auto take = [&]<class Option>([[maybe_unused]] const Option& option) {
    if constexpr (is_first_guess<Option>) {
      check_vector(solver, "first guess", option.x.size(), x.size());
      x = option.x;
    }
  };
  static_cast<void>(take);
  (take(options), ...);
}

// Where a solver keeps its vectors: with its operands, split if either is, or on the default device
// if they are only generators.
template <class A, Expression V>
Device placement_of_vectors(const A& a, const V& v) {
  if constexpr (Expression<A>) {
    const Communicator* group = placement_of(v).group();
    return joined_extent("solve", {}, a.extent(), v.extent())
        .home()
        .split_over(group != nullptr ? group : placement_of(a * v).group());
  } else {
    return placement_of(v);
  }
}

}  // namespace detail

// `inverse` applies the inverse of a matrix that is near A. It is a matrix formula or a function.
template <class M>
[[nodiscard]] auto preconditioned_by(const M& inverse) {
  if constexpr (Expression<M>) {
    return detail::Preconditioner<detail::Tree<const M&>>{detail::tree_of(inverse)};
  } else {
    return detail::Preconditioner<std::decay_t<M>>{inverse};
  }
}

template <Expression V>
[[nodiscard]] auto starting_from(const V& x) {
  static_assert(V::rank == Rank::column, "lazuli: a first guess is a column");
  return detail::FirstGuess<detail::Tree<const V&>>{detail::tree_of(x)};
}

}  // namespace lazuli
