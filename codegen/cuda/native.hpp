// A plan's arguments as NVIDIA's libraries take them.
#pragma once

#include <lazuli/codegen/cuda/routines.hpp>

#include <tuple>

namespace lazuli::detail::cuda_backend {

// A call's arguments in the vendor's types.
template <Element T>
class Typed {
  static constexpr auto index = static_cast<std::size_t>(element_type_of<T>);

 public:
  using Native = std::tuple_element_t<index, std::tuple<float, double, cuComplex, cuDoubleComplex>>;

  explicit Typed(const Bindings& bindings) : bindings_(bindings) {}

  // A family has the routines for float, double and their complex types, as ElementType orders
  // them.
  static auto routine(const auto& family) { return std::get<index>(family); }

  [[nodiscard]] Native* at(const Address& address) const {
    return bindings_.pointer<Native>(address);
  }

  [[nodiscard]] Native value(const Coefficient& coefficient) const {
    const T number = bindings_.value<T>(coefficient);
    if constexpr (is_complex_v<T>) {
      return {number.real(), number.imag()};
    } else {
      return number;
    }
  }

  [[nodiscard]] Real<T> real_value(const Coefficient& coefficient) const {
    return std::real(bindings_.value<T>(coefficient));
  }

 private:
  const Bindings& bindings_;
};

inline cublasHandle_t handle_for(const Queueing& on) {
  return on.context.blas.aimed_at(on.stream, on.workspace.blas.data());
}

// Calls queue(handle, typed) and checks the status that it returns.
template <class Queue>
void call_cublas(const char* name, ElementType type, const Queueing& on, const Queue& queue) {
  with_blas_type(type, [&]<class T>(T /*zero*/) {
    check(queue(handle_for(on), Typed<T>(on.bindings)), name);
  });
}

using gpu::data_type;

inline cublasComputeType_t compute_type(ElementType type, Precision precision, Device gpu) {
  if (is_double_precision(type)) {
    return CUBLAS_COMPUTE_64F;
  }
  if (rounds_to_tf32(precision, type)) {
    return CUBLAS_COMPUTE_32F_FAST_TF32;
  }
  return !is_half(type) && environment_forces_tf32(gpu) ? CUBLAS_COMPUTE_32F_PEDANTIC
                                                        : CUBLAS_COMPUTE_32F;
}

inline cublasOperation_t native(Op op) {
  if (op == Op::none) {
    return CUBLAS_OP_N;
  }
  return op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

inline cublasFillMode_t native(Triangle triangle) {
  return triangle == upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

}  // namespace lazuli::detail::cuda_backend
