#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

// An operand is transposed in squares that stay in the first-level cache.
constexpr Index tile_side = 32;

template <class T>
class Operand {
 public:
  Operand(const BlasMatrix& matrix, const Geam& call, const Bindings& bindings)
      : stored_(map_of<T>(matrix, call.m, call.n, bindings)), op_(matrix.op) {}

  MatrixMap<T> block(Index i, Index j, Index rows, Index cols) {
    if (op_ == Op::none) {
      return {&stored_(i, j), rows, cols, Eigen::OuterStride<>(stored_.outerStride())};
    }
    MatrixMap<T> transposed(square_.data(), rows, cols, Eigen::OuterStride<>(tile_side));
    with_op(op_, stored_.block(j, i, cols, rows), [&](const auto& part) { transposed = part; });
    return transposed;
  }

 private:
  MatrixMap<T> stored_;
  Op op_;
  Eigen::Matrix<T, tile_side, tile_side> square_;
};

template <class T>
void geam(const Geam& call, const Bindings& bindings) {
  const T alpha = bindings.value<T>(call.alpha);
  const T beta = bindings.value<T>(call.beta);
  const bool transposes = call.a.op != Op::none || call.b.op != Op::none;
  const Index height = transposes ? tile_side : call.m;

  const auto add_panels = [&](Index first, Index last) {
    Operand<T> a(call.a, call, bindings);
    Operand<T> b(call.b, call, bindings);
    MatrixMap<T> c = map_of<T>(call.c, call.m, call.n, bindings);
    for (Index j = first * tile_side; j < std::min(last * tile_side, call.n); j += tile_side) {
      for (Index i = 0; i < call.m; i += height) {
        const Index rows = std::min(height, call.m - i);
        const Index cols = std::min(tile_side, call.n - j);
        if (call.beta.is_zero()) {
          c.block(i, j, rows, cols) = alpha * a.block(i, j, rows, cols);
        } else {
          c.block(i, j, rows, cols) =
              alpha * a.block(i, j, rows, cols) + beta * b.block(i, j, rows, cols);
        }
      }
    }
  };
  parallel_ranges(device::divide_up(call.n, tile_side), call.m * call.n, add_panels);
}

}  // namespace

void run(const Geam& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) { geam<T>(call, bindings); });
}

}  // namespace lazuli::detail::cpu_backend
