// The element functions. One row defines a function for users, the planner and both back ends.
#pragma once
#include <lazuli/codegen/element/complex_functions.cuh>
#include <lazuli/codegen/element/polygamma.cuh>
#include <lazuli/codegen/element/positions.cuh>

// ROW(name, operands, Domain, Yield, (its slopes), its form on elements a, b and c)
//
// A slope is the derivative of the result y by one operand, in the terms that
// passes/differentiate/elementwise.cpp defines. Those that are left out are 0.
// clang-format off

// Users write these by name, in expressions and in LAZULI_FUNCTION.
#define LAZULI_NAMED_FUNCTIONS(ROW)                                                                \
  ROW(abs,       1, numbers, real,  (conj(direction(a))),    magnitude(a))                         \
  ROW(real,      1, numbers, real,  (1),                     real(a))                              \
  ROW(imag,      1, numbers, real,  (-i),                    imag(a))                              \
  ROW(arg,       1, floats,  real,  (where(a == 0, 0, -i / a)), atan2(imag(a), real(a)))           \
  ROW(sqrt,      1, floats,  same,  (0.5 / y),               sqrt(a))                              \
  ROW(exp,       1, floats,  same,  (y),                     exp(a))                               \
  ROW(log,       1, floats,  same,  (1 / a),                 log(a))                               \
  ROW(log10,     1, floats,  same,  (log10e / a),            log10(a))                             \
  ROW(sin,       1, floats,  same,  (cos(a)),                sin(a))                               \
  ROW(cos,       1, floats,  same,  (-sin(a)),               cos(a))                               \
  ROW(tan,       1, floats,  same,  (1 + y * y),             tan(a))                               \
  ROW(sinh,      1, floats,  same,  (cosh(a)),               sinh(a))                              \
  ROW(cosh,      1, floats,  same,  (sinh(a)),               cosh(a))                              \
  ROW(tanh,      1, floats,  same,  (1 - y * y),             tanh(a))                              \
  ROW(pow,       2, floats,  same,  (by_base(), by_exponent()), power(a, b))                       \
  ROW(sigmoid,   1, reals,   same,  (y * sigmoid(-a)),       times_sigmoid(A{1}, a, exp(-fabs(a))))\
  ROW(gelu,      1, reals,   same,  (of_gelu()),             tanh_gelu(a))                         \
  ROW(cbrt,      1, reals,   same,  (1 / (3 * y * y)),       cbrt(a))                              \
  ROW(exp2,      1, reals,   same,  (ln2 * y),               exp2(a))                              \
  ROW(expm1,     1, reals,   same,  (exp(a)),                expm1(a))                             \
  ROW(log2,      1, reals,   same,  (log2e / a),             log2(a))                              \
  ROW(log1p,     1, reals,   same,  (1 / (1 + a)),           log1p(a))                             \
  ROW(asin,      1, reals,   same,  (1 / sqrt((1 - a) * (1 + a))), asin(a))                        \
  ROW(acos,      1, reals,   same,  (-1 / sqrt((1 - a) * (1 + a))), acos(a))                       \
  ROW(atan,      1, reals,   same,  (1 / (1 + a * a)),       atan(a))                              \
  ROW(asinh,     1, reals,   same,  (1 / hypot(a, 1)),       asinh(a))                             \
  ROW(acosh,     1, reals,   same,  (1 / sqrt(a - 1) / sqrt(a + 1)), acosh(a))                     \
  ROW(atanh,     1, reals,   same,  (1 / ((1 - a) * (1 + a))), atanh(a))                           \
  ROW(erf,       1, reals,   same,  (bell(a)),               erf(a))                               \
  ROW(erfc,      1, reals,   same,  (-bell(a)),              erfc(a))                              \
  ROW(tgamma,    1, reals,   same,  (y * polygamma(0, a)),   tgamma(a))                            \
  ROW(lgamma,    1, reals,   same,  (polygamma(0, a)),       lgamma(a))                            \
  ROW(fabs,      1, reals,   same,  (sign(a)),               fabs(a))                              \
  ROW(rint,      1, reals,   same,  (),                      rint(a))                              \
  ROW(floor,     1, reals,   same,  (),                      floor(a))                             \
  ROW(ceil,      1, reals,   same,  (),                      ceil(a))                              \
  ROW(round,     1, reals,   same,  (),                      round(a))                             \
  ROW(trunc,     1, reals,   same,  (),                      trunc(a))                             \
  ROW(atan2,     2, reals,   same,  (of_angle(b), -of_angle(a)), atan2(a, b))                      \
  ROW(hypot,     2, reals,   same,  (share_of(a, y), share_of(b, y)), magnitude(Complex<A>{a, b})) \
  ROW(fmin,      2, reals,   same,  (a <= b || isnan(b), a > b || isnan(a)), fmin(a, b))           \
  ROW(fmax,      2, reals,   same,  (a >= b || isnan(b), a < b || isnan(a)), fmax(a, b))           \
  ROW(fmod,      2, reals,   same,  (1, rint((y - a) / b)),  fmod(a, b))                           \
  ROW(remainder, 2, reals,   same,  (1, rint((y - a) / b)),  remainder(a, b))                      \
  ROW(copysign,  2, reals,   same,  (sign(a) * sign(y)),     copysign(a, b))                       \
  ROW(fma,       3, reals,   same,  (b, a, 1),               fma(a, b, c))                         \
  ROW(isnan,     1, floats,  truth, (),                      is_nan(real(a)) || is_nan(imag(a)))   \
  ROW(isinf,     1, floats,  truth, (),                      isinf(real(a)) || isinf(imag(a)))     \
  ROW(isfinite,  1, floats,  truth, (),                      is_finite(a))                         \
  ROW(sign,      1, ordered, same,  (),                      is_nan(a) ? a : A(a > 0) - A(a < 0))  \
  ROW(relu,      1, ordered, same,  (y > 0),                 greater(a, A{}))                      \
  ROW(min,       2, ordered, same,  (a <= b, a > b),         lesser(a, b))                         \
  ROW(max,       2, ordered, same,  (a >= b, a < b),         greater(a, b))                        \
  ROW(clamp,     3, ordered, same,  (b <= a && a <= c, a < b && b <= c, a > c || b > c),           \
                                                             lesser(greater(a, b), c))             \
  ROW(mod,       2, ordered, same,  (1, rint((y - a) / b)),  floored_remainder(a, b))              \
  ROW(where,     3, any,     same,  (0, a != 0, a == 0),     is_zero(a) ? c : b)

// `scale` is a product whose first operand is a coefficient; `unless_zero` lets a 0 drop its term.
// The second operand of `unless_overflow` is what a check looks at before the first is used.
#define LAZULI_OPERATOR_FUNCTIONS(ROW)                                                             \
  ROW(negate,        1, numbers, same,  (-1),                -a)                                   \
  ROW(conj,          1, numbers, same,  (),                  conj(a))                              \
  ROW(add,           2, numbers, same,  (1, 1),              a + b)                                \
  ROW(subtract,      2, numbers, same,  (1, -1),             a - b)                                \
  ROW(multiply,      2, numbers, same,  (b, a),              a * b)                                \
  ROW(divide,        2, floats,  same,  (1 / b, -(y / b)),   a / b)                                \
  ROW(scale,         2, numbers, same,  (b, a),              a * b)                                \
  ROW(unless_zero,   2, numbers, same,  (),                  is_zero(a) ? B{} : b)                 \
  ROW(equal,         2, any,     truth, (),                  a == b)                               \
  ROW(not_equal,     2, any,     truth, (),                  !(a == b))                            \
  ROW(less,          2, ordered, truth, (),                  a < b)                                \
  ROW(less_equal,    2, ordered, truth, (),                  a <= b)                               \
  ROW(greater,       2, ordered, truth, (),                  a > b)                                \
  ROW(greater_equal, 2, ordered, truth, (),                  a >= b)                               \
  ROW(logical_not,   1, truths,  truth, (),                  !a)                                   \
  ROW(logical_and,   2, truths,  truth, (),                  a && b)                               \
  ROW(logical_or,    2, truths,  truth, (),                  a || b)                               \
  ROW(polygamma,     2, reals,   same,  (0, polygamma(a + 1, b)), polygamma(a, b))                 \
  ROW(binade,        1, reals,   same,  (),                  binade(a))                            \
  ROW(early_share,   2, reals,   same,  (),                  early_share(a, b))                    \
  ROW(divisor_share, 2, reals,   same,  (),                  early_share(1 / binade(a), b))        \
  ROW(from_parts,    2, reals, complex, (1, i),              Complex<A>{a, b})                     \
  ROW(random_bits,   3, indices, same,  (),                  random_bits(a, b, c))                 \
  ROW(quotient,      2, indices, same,  (),                  a / b)                                \
  ROW(nearest_edge,  2, indices, same,  (),                  nearest_position(a, b))               \
  ROW(mirror_edge,   2, indices, same,  (),                  mirrored_position(a, b))              \
  ROW(wrap_edge,     2, indices, same,  (),                  wrapped_position(a, b))               \
  ROW(stray_index,   2, indices, same,  (),                  stray_index(a, b))                    \
  ROW(unless_overflow, 2, indices, same, (),                 a)                                    \
  ROW(sort_key,      1, ordered, index, (),                  sort_key(a))                          \
  ROW(float_of_key,  1, indices, float32, (),                float_of_key(a))                      \
  ROW(double_of_key, 1, indices, float64, (),                double_of_key(a))                     \
  ROW(word_of_key,   1, indices, float32, (),                word_of_key(a))                       \
  ROW(key_of_word,   1, reals,   index, (),                  key_of_word(a))

#define LAZULI_ELEMENT_FUNCTIONS(ROW) LAZULI_OPERATOR_FUNCTIONS(ROW) LAZULI_NAMED_FUNCTIONS(ROW)
// clang-format on

namespace lazuli::detail::device {

// Squares are most powers, and much the cheapest.
template <class A, class B>
LAZULI_SHARED auto power(A a, B b) {
  return b == 2 ? Convert<decltype(a * b)>::from(a * a) : pow(a, b);
}

// It has the sign of b. As in NumPy, a whole number modulo 0 is 0.
template <class A>
LAZULI_SHARED A floored_remainder(A a, A b) {
  A rest{};
  if constexpr (is_same<A, Index>) {
    // 1 stands in for 0 and for -1, which could trap. With a branch, NVRTC may never finish.
    rest = a % (b + (b == 0 ? 1 : 0) + (b == -1 ? 2 : 0));
  } else {
    rest = fmod(a, b);
    rest = rest == 0 ? copysign(rest, b) : rest;
  }
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// A NaN counts as the smallest size.
template <class R>
LAZULI_SHARED R binade(R size) {
  return power_of_two<R>(binary_exponent(fmax(size, R{0})));
}

// In c*(A*B), where c brings the product into range, this is the part of c that B can take first.
// It is a power of two between 1 and c. It takes B's largest element no further than to 2^±24,
// where B is safe itself and leaves room for any A.
template <class R>
LAZULI_SHARED R early_share(R coefficient, R largest) {
  const R whole = binade(coefficient);
  return whole < 1 ? fmin(fmax(R{0x1p-24} / binade(largest), whole), R{1})
                   : fmax(fmin(R{0x1p24} / binade(largest), whole), R{1});
}

// factor/(1 + e^-x), given e^-|x|, without the overflow.
template <class R>
LAZULI_SHARED R times_sigmoid(R factor, R x, R small) {
  const R share = (x < 0 ? small : R{1}) * rough_reciprocal(1 + small);
  return share == 0 ? share : factor * share;
}

inline constexpr double gelu_slope = 1.5957691216057308;  // 2*sqrt(2/pi)
inline constexpr double gelu_cubic = 0.044715;

// (1 + tanh(u))/2 = sigmoid(2u), and that form does not cancel for negative u. The exponent is
// rounded anyway, so it may as well be one of 2.
template <class R>
LAZULI_SHARED R tanh_gelu(R a) {
  constexpr double slope = gelu_slope / 0.6931471805599453;  // NOLINT(modernize-use-std-numbers)
  const R power = a * fma(a * a, static_cast<R>(slope * gelu_cubic), static_cast<R>(slope));
  return times_sigmoid(a, a, exp2(-fabs(power)));
}

// The top `digits` bits of output number `position` of the generator SplitMix64, from `seed`.
LAZULI_SHARED constexpr Index random_bits(Index seed, Index position, Index digits) {
  using Bits = unsigned long;
  Bits z = static_cast<Bits>(seed) + (static_cast<Bits>(position) + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return static_cast<Index>((z ^ (z >> 31)) >> (64 - digits));
}

#define LAZULI_FORM(name, operands, domain, yield, slopes, ...)                             \
  template <class A, class B = A, class C = A>                                              \
  LAZULI_SHARED auto op_##name(A a, [[maybe_unused]] B b = {}, [[maybe_unused]] C c = {}) { \
    return __VA_ARGS__;                                                                     \
  }
LAZULI_ELEMENT_FUNCTIONS(LAZULI_FORM)
#undef LAZULI_FORM

}  // namespace lazuli::detail::device
