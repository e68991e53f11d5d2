// What a reduction knows of some of its terms. Each has none(), of(term), merge(a, b) and result().
#pragma once
#include <lazuli/codegen/element/element.cuh>

namespace lazuli::detail {

// Which lines of a loop have a result of their own. Expressions hold one, so in the namespace below
// it would bring the element functions into users' overload sets.
enum class ReduceTo : unsigned char { scalar, per_row, per_col };

}  // namespace lazuli::detail

namespace lazuli::detail::device {

template <class T>
struct Sum {
  T total;

  LAZULI_SHARED static Sum none() { return {}; }
  LAZULI_SHARED static Sum of(T term) { return {term}; }
  LAZULI_SHARED static Sum of(T a, T b) { return {a * b}; }
  LAZULI_SHARED static Sum merge(Sum a, Sum b) { return {a.total + b.total}; }
  [[nodiscard]] LAZULI_SHARED T result() const { return total; }
};

// The power of two is kept apart, so that only the result can overflow or underflow.
template <class T>
struct Product {
  using R = decltype(real(T{}));

  T fraction;
  Index exponent;

  LAZULI_SHARED static Product none() { return {T{1}, 0}; }
  LAZULI_SHARED static Product of(T term) {
    const int power =
        binary_exponent(is_same<T, R> ? real(term) : fmax(fabs(real(term)), fabs(imag(term))));
    return {term * power_of_two<R>(-power), power};
  }
  LAZULI_SHARED static Product merge(Product a, Product b) {
    const Product both = of(a.fraction * b.fraction);
    return {both.fraction, both.exponent + a.exponent + b.exponent};
  }
  // Two factors reach past both ends of the range, and only the second can round.
  [[nodiscard]] LAZULI_SHARED T result() const {
    constexpr Index reach = 2 * highest_power<R>;
    const auto power = static_cast<int>(lesser(greater(exponent, -reach), reach));
    return fraction * power_of_two<R>(power / 2) * power_of_two<R>(power - power / 2);
  }
};

// The terms are unsigned, so that a zero among them still gives zero after an overflow.
template <>
struct Product<Index> {
  unsigned long long total;

  LAZULI_SHARED static Product none() { return {1}; }
  LAZULI_SHARED static Product of(Index term) { return {static_cast<unsigned long long>(term)}; }
  LAZULI_SHARED static Product merge(Product a, Product b) { return {a.total * b.total}; }
  [[nodiscard]] LAZULI_SHARED Index result() const { return static_cast<Index>(total); }
};

enum class End : unsigned char { lowest, highest };

template <class T, End Which>
struct Extreme {
  T value;

  LAZULI_SHARED static Extreme none() {
    if constexpr (is_same<T, Index>) {
      return {Which == End::lowest ? 0x7fffffffffffffff : -0x7fffffffffffffff - 1};
    } else {
      const T infinity = ldexp(T{1}, 2000);
      return {Which == End::lowest ? infinity : -infinity};
    }
  }
  LAZULI_SHARED static Extreme of(T term) { return {term}; }
  LAZULI_SHARED static Extreme merge(Extreme a, Extreme b) {
#if defined(LAZULI_KERNEL) && __CUDA_ARCH__ >= 800
    if constexpr (is_same<T, float>) {  // one instruction, in place of three
      if constexpr (Which == End::lowest) {
        asm("min.NaN.f32 %0, %0, %1;" : "+f"(a.value) : "f"(b.value));
      } else {
        asm("max.NaN.f32 %0, %0, %1;" : "+f"(a.value) : "f"(b.value));
      }
      return a;
    } else
#endif
    {
      return {Which == End::lowest ? lesser(a.value, b.value) : greater(a.value, b.value)};
    }
  }
  [[nodiscard]] LAZULI_SHARED T result() const { return value; }
};

// The first position of the extreme, or of a NaN, in whichever order the terms are merged.
template <class T, End Which>
struct PositionOfExtreme {
  T value;
  Index position;

  LAZULI_SHARED static PositionOfExtreme none() {
    return {Extreme<T, Which>::none().value, Extreme<Index, End::lowest>::none().value};
  }
  LAZULI_SHARED static PositionOfExtreme of(T term, Index position) { return {term, position}; }
  LAZULI_SHARED static PositionOfExtreme merge(PositionOfExtreme a, PositionOfExtreme b) {
    const auto beats = [](T x, T y) {
      return !(Which == End::lowest ? x >= y : x <= y) && !is_nan(y);
    };
    // Each is computed first, or a GPU would branch on them.
    const bool wins = beats(b.value, a.value);
    const bool loses = beats(a.value, b.value);
    const bool comes_first = b.position < a.position;
    const bool takes_b = wins || (!loses && comes_first);
    return {takes_b ? b.value : a.value, takes_b ? b.position : a.position};
  }
  [[nodiscard]] LAZULI_SHARED Index result() const { return position; }
};

// Blue's method: squares are summed in three ranges, and the outer two are scaled. The limits leave
// every square normal, and room to add 2^48 of them.
template <class R>
struct Norm {
  static constexpr bool is_float = is_same<R, float>;
  static constexpr R lower_limit = static_cast<R>(is_float ? 0x1p-48 : 0x1p-480);
  static constexpr R upper_limit = static_cast<R>(is_float ? 0x1p40 : 0x1p480);
  static constexpr R scale = static_cast<R>(is_float ? 0x1p88 : 0x1p600);

  R small;
  R medium;  // takes a NaN
  R large;

  LAZULI_SHARED static Norm none() { return {}; }
  LAZULI_SHARED static Norm of(R term) {
    const bool is_small = fabs(term) < lower_limit;
    const bool is_large = fabs(term) > upper_limit;
    const R unless_small = is_large ? 1 / scale : 1;
    const R scaled = term * (is_small ? scale : unless_small);
    const R square = scaled * scaled;
    return {is_small ? square : 0, is_small || is_large ? 0 : square, is_large ? square : 0};
  }
  LAZULI_SHARED static Norm of(Complex<R> term) { return merge(of(term.re), of(term.im)); }
  LAZULI_SHARED static Norm merge(Norm a, Norm b) {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }
  [[nodiscard]] LAZULI_SHARED R result() const {
    if (large == 0) {
      return medium == 0 ? sqrt(small) / scale : sqrt(medium + small / scale / scale);
    }
    return sqrt(large + medium / scale / scale) * scale;
  }
};

// The sum of exp(term - largest), in one pass. An infinite largest term is not taken out.
template <class R>
struct Exponentials {
  R largest;
  R total;

  LAZULI_SHARED static Exponentials none() { return {Extreme<R, End::highest>::none().value, 0}; }
  LAZULI_SHARED static Exponentials of(R term) { return {term, 1}; }
  LAZULI_SHARED static Exponentials merge(Exponentials a, Exponentials b) {
    const R weight = exp(-fabs(a.largest - b.largest));
    const bool is_first = a.largest >= b.largest;
    // The difference of two equal infinities is NaN.
    const R total =
        fma(is_first ? b.total : a.total, fmin(weight, R{1}), is_first ? a.total : b.total);
    return {Extreme<R, End::highest>::merge({a.largest}, {b.largest}).value, total};
  }
  [[nodiscard]] LAZULI_SHARED R result() const { return isfinite(largest) ? total : exp(largest); }
};

// The mean square of the deviations from the mean, in one pass, by the updates of Chan, Golub and
// LeVeque. The mean is kept relative to the first term, so a large one costs no digits.
template <class R>
struct Variance {
  R first;
  R mean;
  R count;
  R variance;

  LAZULI_SHARED static Variance none() { return {}; }
  LAZULI_SHARED static Variance of(R term) { return {term, 0, 1, term * 0}; }
  LAZULI_SHARED static Variance merge(Variance a, Variance b) {
    const R first = a.count == 0 ? b.first : a.first;
    const R count = a.count + b.count;
    const R each = rough_reciprocal(fmax(count, R{1}));
    const R step = b.first - first + (b.mean - a.mean);
    const R shift = b.count * each * step;
    return {
        first, a.mean + shift, count,
        fma(shift, a.count * each * step,
            fma(b.count * each, b.variance - (isinf(a.variance) ? 0 : a.variance), a.variance))};
  }
  [[nodiscard]] LAZULI_SHARED R result() const { return variance; }
};

// For a loop that only stores.
struct NoReducer {};

// Several reductions in one loop nest in these.
template <class First, class Rest>
struct Both {
  First first;
  Rest rest;

  LAZULI_SHARED static Both none() { return {First::none(), Rest::none()}; }
  LAZULI_SHARED static Both merge(Both a, Both b) {
    return {First::merge(a.first, b.first), Rest::merge(a.rest, b.rest)};
  }
};

// Each row has a name, the Domain of its terms, what it yields, what it gives for no terms, its
// slope by each term as passes/differentiate/reductions.cpp reads it, and its state for terms of
// type T, whose real type is R. The planner makes a mean of two sums. The last two rows are its
// own, for formulas that reduce the same terms twice.
// clang-format off
#define LAZULI_REDUCERS(ROW)                                                                      \
  ROW(sum,      numbers, same,     zero,    (1),                Sum<T>)                           \
  ROW(prod,     numbers, same,     one,     (all_the_others()), Product<T>)                       \
  ROW(min,      ordered, same,     refused, (is_at(argmin)),    Extreme<T, End::lowest>)          \
  ROW(max,      ordered, same,     refused, (is_at(argmax)),    Extreme<T, End::highest>)         \
  ROW(argmin,   ordered, position, refused, (),                 PositionOfExtreme<T, End::lowest>) \
  ROW(argmax,   ordered, position, refused, (),                 PositionOfExtreme<T, End::highest>)\
  ROW(norm,     floats,  real,     zero,    (share_of(conj(a), y)), Norm<R>)                      \
  ROW(mean,     floats,  same,     nan,     (1 / count),        Sum<T>)                           \
  ROW(exp_sum,  reals,   same,     zero,    (),                 Exponentials<R>)                  \
  ROW(variance, reals,   same,     nan,     (),                 Variance<R>)

#define LAZULI_STATE(name, domain, yield, of_nothing, slope, ...) \
  template <class T, class R> using name##_state = __VA_ARGS__;
LAZULI_REDUCERS(LAZULI_STATE)
#undef LAZULI_STATE
// clang-format on

}  // namespace lazuli::detail::device
