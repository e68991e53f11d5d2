// gemv and dot. Memory bounds both, so the BLAS would gain nothing, and its running sums lose
// accuracy on long vectors. Work is cut into pieces by size alone, so the number of threads does
// not change a result.
#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

using device::divide_up;

// A running float sum stops growing at 2^24 equal terms, so long sums are halved down to this.
constexpr Index longest_running_sum = 2048;

template <class Result, class Sum>
Result pairwise(Index first, Index size, const Sum& sum) {
  if (size <= longest_running_sum) {
    return sum(first, size);
  }
  const Index half = size / 2;
  return pairwise<Result>(first, half, sum) + pairwise<Result>(first + half, size - half, sum);
}

template <class T>
void gemv(const Gemv& call, const Bindings& bindings) {
  const Index rows = call.a.op == Op::none ? call.m : call.n;
  const Index cols = call.a.op == Op::none ? call.n : call.m;
  const DenseVector<T> x = map_of<T>(call.x, cols, bindings);
  const MatrixMap<T> stored = map_of<T>(call.a, rows, cols, bindings);
  DenseVector<T> product(rows);

  constexpr Index band = 1024;
  const auto multiply_band = [&](Index top, Index height) {
    return pairwise<DenseVector<T>>(0, cols, [&](Index left, Index width) {
      const auto block = call.a.op == Op::none ? stored.block(top, left, height, width)
                                               : stored.block(left, top, width, height);
      DenseVector<T> sum(height);
      with_op(call.a.op, block, [&](const auto& a) { sum.noalias() = a * x.segment(left, width); });
      return sum;
    });
  };
  parallel_ranges(divide_up(rows, band), rows * cols, [&](Index first, Index last) {
    for (Index top = first * band; top < std::min(last * band, rows); top += band) {
      const Index height = std::min(band, rows - top);
      product.segment(top, height) = multiply_band(top, height);
    }
  });
  update(map_of<T>(call.y, rows, bindings), bindings.value<T>(call.alpha), product,
         bindings.value<T>(call.beta));
}

template <class T>
void dot(const Dot& call, const Bindings& bindings) {
  const VectorMap<T> x = map_of<T>(call.x, call.n, bindings);
  const VectorMap<T> y = map_of<T>(call.y, call.n, bindings);
  *bindings.pointer<T>(call.result) = pairwise<T>(0, call.n, [&](Index first, Index size) -> T {
    // A Ref is contiguous, and so vectorised; it copies only a strided piece.
    const Eigen::Ref<const DenseVector<T>> a = x.segment(first, size);
    const Eigen::Ref<const DenseVector<T>> b = y.segment(first, size);
    return call.op == Op::adjoint ? a.dot(b) : a.cwiseProduct(b).sum();
  });
}

}  // namespace

void run(const Gemv& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) { gemv<T>(call, bindings); });
}

void run(const Dot& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) { dot<T>(call, bindings); });
}

}  // namespace lazuli::detail::cpu_backend
