// What is too large for the libraries that the CPU back end calls, which count in int.
#include <lazuli/codegen/cpu/native.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

void check_length(const Fft& call) {
  // A chirp transform is up to four times as long as its signal.
  constexpr Index longest_signal = Index{1} << 29;
  const auto [shape, axes, planes] = call.signals;
  if (const Index n = std::max(shape.rows, axes == Axes::both ? shape.cols / planes : 0);
      n > longest_signal) {
    throw ShapeError(text("[dft] the CPU transforms at most 2^29 points, not ", n));
  }
}

// LAPACK's divide-and-conquer methods work in several times the square of the order.
void check_workspace(const Factorise& call) {
  const Index n = call.n;
  const Index for_svd = is_complex(call.type) ? 5 * n + 7 : 4 * n + 7;
  if ((call.method == Method::eigh || call.method == Method::svd) &&
      n * (call.method == Method::svd ? for_svd : 2 * n + 7) > most_for_blas) {
    throw ShapeError(text('[', routine_of(call.method), "] ", Shape{call.m, n},
                          " is too large for the CPU: LAPACK's workspace would pass 2^31 - 1 ",
                          "elements"));
  }
}

void check_strides(const StepData& step) {
  for (const std::vector<ArrayRef>* refs : {&step.inputs, &step.outputs}) {
    for (const ArrayRef& ref : *refs) {
      const auto [shape, down, across, batch_stride] = ref.strided;
      if (std::max({shape.rows, shape.cols, shape.rows > 1 ? down : 0,
                    shape.cols > 1 ? across : 0}) > most_for_blas) {
        throw ShapeError(text('[', step.label.routine, "] on the CPU, no size or stride of its ",
                              shape, " matrix may pass 2^31 - 1"));
      }
    }
  }
}

}  // namespace

void check(const std::vector<StepData>& steps) {
  for (const StepData& step : steps) {
    std::visit(
        [&]<class C>(const C& call) {
          if constexpr (TypeList<Syrk, Trmm, Trsm, Factorise, Getrs, Ormqr, SolveBand>::has<C>) {
            check_strides(step);
          }
          if constexpr (std::same_as<C, Factorise>) {
            check_workspace(call);
          } else if constexpr (std::same_as<C, Fft>) {
            check_length(call);
          }
        },
        step.call);
  }
}

}  // namespace lazuli::detail::cpu_backend
