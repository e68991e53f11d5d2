// Eigen 3.4's vector forms are wrong at the ends of the range: its exp(-inf) is not 0, and its log
// of a subnormal number is that of the smallest normal one. So each has a range here, and a block
// that leaves it takes the plain form.
#include <lazuli/codegen/cpu/operations.hpp>

#include <Eigen/Core>

#include <limits>

namespace lazuli::detail::cpu_backend {
namespace {

template <class T>
using Block = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;
template <class T>
using ConstBlock = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

template <class T>
bool is_within(const ConstBlock<T>& a, T lowest, T highest) {
  T outside = 0;  // counted in T, so that the loop vectorises
#pragma omp simd reduction(+ : outside)
  for (Index k = 0; k < a.size(); ++k) {
    outside += (a[k] < lowest ? T{1} : T{0}) + (a[k] > highest ? T{1} : T{0});
  }
  return outside == 0;
}

template <Function F, class T>
void vectorised(void* result, const void* const* operands, Index size) {
  using Limits = std::numeric_limits<T>;
  constexpr T exp_limit = 80;
  const ConstBlock<T> a(static_cast<const T*>(operands[0]), size);
  const auto within = [&](T lowest, T highest, const auto& form) {
    if (is_within(a, lowest, highest)) {
      Block<T>(static_cast<T*>(result), size) = form;
    } else {
      for_each_element<form_of<F>, T, T>(result, operands, size);
    }
  };
  if constexpr (F == Function::exp) {
    within(-exp_limit, exp_limit, a.exp());
  } else if constexpr (F == Function::log) {
    within(Limits::min(), Limits::max(), a.log());
  } else if constexpr (F == Function::sin) {
    within(-100, 100, a.sin());
  } else if constexpr (F == Function::cos) {
    within(-100, 100, a.cos());
  } else if constexpr (F == Function::sigmoid) {
    within(-exp_limit, exp_limit, 1 / (1 + (-a).exp()));
  } else if constexpr (F == Function::gelu) {
    within(-9, 9,
           a / (1 + (static_cast<T>(-device::gelu_slope) *
                     (a + static_cast<T>(device::gelu_cubic) * a.cube()))
                        .exp()));
  } else {
    Block<T>(static_cast<T*>(result), size) = a.tanh();
  }
}

template <class T, Function... Fs>
BlockOperation one_of(Function function) {
  BlockOperation found = nullptr;
  ((found = function == Fs ? &vectorised<Fs, T> : found), ...);
  return found;
}

template <class To>
constexpr auto cast = [](auto from) { return static_cast<To>(from); };

template <class Half>
BlockOperation conversion(ElementType to) {
  return is_half(to) ? &for_each_element<cast<Half>, Half, float>
                     : &for_each_element<cast<float>, float, Half>;
}

}  // namespace

BlockOperation eigen_operation(Function function, ElementType type) {
  using F = Function;
  if (type == ElementType::float32) {
    return one_of<float, F::exp, F::log, F::sin, F::cos, F::sigmoid, F::gelu, F::tanh>(function);
  }
  return type == ElementType::float64
             ? one_of<double, F::exp, F::log, F::sigmoid, F::gelu>(function)
             : nullptr;
}

BlockOperation half_conversion(ElementType to, ElementType from) {
  const bool is_ieee = to == ElementType::float16 || from == ElementType::float16;
  return is_ieee ? conversion<Eigen::half>(to) : conversion<Eigen::bfloat16>(to);
}

}  // namespace lazuli::detail::cpu_backend
