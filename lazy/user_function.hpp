#pragma once

#include <lazuli/codegen/element/built_ins.cuh>
#include <lazuli/lazy/evaluate.hpp>
#include <lazuli/lazy/function_text.hpp>

#include <tuple>

// Defines an elementwise function, which is fused like a built-in one. At namespace scope:
//
//     LAZULI_FUNCTION(excess, (a, b), a > b ? a - b : 0)
//
// The body is a C++ expression of the parameters, literals and built-in functions.
#define LAZULI_FUNCTION(name, parameters, ...)                                                     \
  struct LazuliFunction_##name : ::lazuli::detail::device::BuiltIns {                              \
    static constexpr ::lazuli::detail::FunctionText lazuli_text{#name, #parameters, #__VA_ARGS__}; \
    static_assert(::lazuli::detail::stands_alone(#parameters, #__VA_ARGS__),                       \
                  "lazuli: the body of a LAZULI_FUNCTION may name only its parameters, literals "  \
                  "and built-in functions; pass anything else as an operand");                     \
    static auto lazuli_form(const auto& lazuli_operands) {                                         \
      LAZULI_UNCONTRACTED_BLOCK                                                                    \
      [[maybe_unused]] const auto& [LAZULI_UNBRACKETED parameters] = lazuli_operands;              \
      return __VA_ARGS__;                                                                          \
    }                                                                                              \
  };                                                                                               \
  template <class... LazuliOperands>                                                               \
    requires ::lazuli::detail::Operands<LazuliOperands...>                                         \
  [[nodiscard]] auto name(const LazuliOperands&... lazuli_operands) {                              \
    return ::lazuli::detail::call<LazuliFunction_##name>(lazuli_operands...);                      \
  }

// Gives such a function its derivative by each parameter, for grad. In the same namespace:
//
//     LAZULI_DERIVATIVE(excess, (a, b), where(a > b, 1, 0), where(a > b, -1, 0))
//
// Each is a formula of scalars, so it can be differentiated in turn.
#define LAZULI_DERIVATIVE(name, parameters, ...)                                                  \
  template <class LazuliOperands>                                                                 \
  auto lazuli_slopes(LazuliFunction_##name /*function*/, const LazuliOperands& lazuli_operands) { \
    static_assert(::lazuli::detail::stands_alone(#parameters, #__VA_ARGS__),                      \
                  "lazuli: a LAZULI_DERIVATIVE may name only its parameters, literals and "       \
                  "built-in functions");                                                          \
    [[maybe_unused]] const auto& [LAZULI_UNBRACKETED parameters] = lazuli_operands;               \
    return std::make_tuple(__VA_ARGS__);                                                          \
  }

#define LAZULI_UNBRACKETED(...) __VA_ARGS__

// The body is compiled with the user's flags, and a*b + c must still round twice, as on a GPU.
// clang decides that where it reads the body, and g++ in the function that inlines it.
#ifdef __clang__
#define LAZULI_UNCONTRACTED_BLOCK _Pragma("clang fp contract(off)")
#define LAZULI_UNCONTRACTED_CALLER
#else
#define LAZULI_UNCONTRACTED_BLOCK
#define LAZULI_UNCONTRACTED_CALLER __attribute__((flatten, optimize("fp-contract=off")))
#endif

namespace lazuli::detail {

struct FunctionText {
  std::string_view name;
  std::string_view parameters;  // in brackets
  std::string_view body;
};

template <class Definition, class W,
          class = std::make_index_sequence<count_parameters(Definition::lazuli_text.parameters)>>
struct Instance;

// A user's function for operands of type W.
template <class Definition, class W, std::size_t... K>
struct Instance<Definition, W, std::index_sequence<K...>> {
  template <std::size_t>
  using Operand = Computed<W>;
  using Returned = decltype(Definition::lazuli_form(std::array<Computed<W>, sizeof...(K)>{}));

  static constexpr Yield unless_truth = std::is_arithmetic_v<Returned> ? Yield::real : Yield::same;
  static constexpr Yield yield = std::same_as<Returned, bool> ? Yield::truth : unless_truth;
  using Result = Computed<TypeOf<yielded(yield, element_type_of<W>)>>;

  static Result form(Operand<K>... operands) {
    return device::Convert<Result>::from(Definition::lazuli_form(std::array{operands...}));
  }

  LAZULI_UNCONTRACTED_CALLER static void on_cpu(void* result, const void* const* operands,
                                                Index size) {
    for_each_element<&form, Result, Operand<K>...>(result, operands, size);
  }

  // Compilers instantiate this at the end of the file, so the derivative may follow the first use.
  static void show_slopes([[maybe_unused]] SlopeReader& reader) {
    const std::array operands{
        make_node<Tag<Operation::placeholder>, W, Rank::scalar>({{1, 1}}, Number(K))...};
    if constexpr (requires { lazuli_slopes(Definition{}, operands); }) {
      const auto slopes = lazuli_slopes(Definition{}, operands);
      static_assert(std::tuple_size_v<decltype(slopes)> == sizeof...(K),
                    "lazuli: a LAZULI_DERIVATIVE has one formula for each parameter");
      (reader.read(Flattened(as_tree<element_type_of<W>>(std::get<K>(slopes))).formula()), ...);
    }
  }

  static constexpr FunctionText text = Definition::lazuli_text;
  static constexpr UserFunction function{{text.name, sizeof...(K), Domain::floats, yield},
                                         text.parameters.substr(1, text.parameters.size() - 2),
                                         text.body,
                                         &on_cpu,
                                         &show_slopes};
};

template <class Definition, class... Xs>
auto call(const Xs&... operands) {
  static_assert(sizeof...(Xs) == count_parameters(Definition::lazuli_text.parameters),
                "lazuli: this LAZULI_FUNCTION takes another number of operands");
  static_assert(sizeof...(Xs) <= most_operands,
                "lazuli: a LAZULI_FUNCTION takes at most 6 operands");
  constexpr ElementType working = promoted(common_of<Xs...>().type, Domain::floats);
  using Typed = Instance<Definition, TypeOf<computed_type(working)>>;
  return make_pointwise<Tag<Operation::call, &Typed::function, working>,
                        yielded(Typed::yield, working)>(Typed::text.name, operands...);
}

}  // namespace lazuli::detail
