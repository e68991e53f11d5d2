// Copies and products of batches, one member at a time.
#include <lazuli/codegen/cpu/gemm.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

// In multiplications for each member. Up to here, plain loops take less time than a call.
constexpr Index most_work_for_loops = 512;

// Small members are spread over our threads. The BLAS spreads each larger one over its own.
template <class Work>
void for_members(Index count, Index work_each, const Work& work) {
  constexpr Index most_work_on_one_blas_thread = 1 << 15;
  parallel_ranges(count, work_each <= most_work_on_one_blas_thread ? count * work_each : 0, work);
}

template <class T>
void multiply_small(const Operated<T>& a, const Operated<T>& b, MatrixMap<T> c) {
  with_op(a.op, a.stored, [&](const auto& left) {
    with_op(b.op, b.stored, [&](const auto& right) { c.noalias() = left.lazyProduct(right); });
  });
}

}  // namespace

void run(const BatchCopy& call, const Bindings& bindings) {
  const Shape shape = call.to.shape();
  const auto fill = [&]<class T>(T /*zero*/, const auto& element_at) {
    parallel_ranges(shape.count, shape.size(), [&](Index first, Index last) {
      for (Index k = first; k < last; ++k) {
        const Member<T> to(call.to, k, bindings);
        for (Index j = 0; j < shape.cols; ++j) {
          for (Index i = 0; i < shape.rows; ++i) {
            to(i, j) = element_at(k * member_stride(call.from) + call.from.strided.offset(i, j));
          }
        }
      }
    });
  };
  if (call.from.is_counter()) {
    return fill(Index{}, [first = call.from.address.offset / size_of(call.from.type)](
                             Index offset) { return first + offset; });
  }
  with_element_type(call.to.type, [&]<class T>(T zero) {
    fill(zero,
         [from = bindings.pointer<T>(call.from.address)](Index offset) { return from[offset]; });
  });
}

void run(const BatchGemm& call, const Bindings& bindings) {
  const Shape shape = call.c.shape();
  with_blas_type(call.c.type, [&]<class T>(T /*zero*/) {
    const auto members_of = [&](const ArrayRef& batch) {
      return [&, first = as_blas_input(batch).value()](Index k) {
        BlasMatrix member = first;
        member.address.offset += k * member_stride(batch) * size_of(batch.type);
        return operated<T>(member, batch.shape().rows, batch.shape().cols, bindings);
      };
    };
    const auto a = members_of(call.a);
    const auto b = members_of(call.b);
    const auto c = members_of(call.c);
    const Index work_each = shape.rows * shape.cols * call.a.shape().cols;
    for_members(shape.count, work_each, [&](Index first, Index last) {
      for (Index k = first; k < last; ++k) {
        if (work_each > most_work_for_loops) {
          gemm(T{1}, a(k), b(k), T{0}, c(k).stored);
        } else {
          multiply_small(a(k), b(k), c(k).stored);
        }
      }
    });
  });
}

}  // namespace lazuli::detail::cpu_backend
