// Batches, one member at a time.
#include <lazuli/codegen/cpu/gemm.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/plan/blas_arguments.hpp>

#include <vector>

namespace lazuli::detail::cpu_backend {
namespace {

template <class T>
class Member {
 public:
  Member(const Place& batch, Index k, const Bindings& bindings)
      : first_(bindings.pointer<T>(batch.address) + k * member_stride(batch)),
        strided_(batch.strided) {}

  T& operator()(Index i, Index j) const { return first_[strided_.offset(i, j)]; }

 private:
  T* first_;
  const Strided& strided_;
};

template <class T>
void solve_members(const BatchSolve& call, Index first, Index last,
                   std::vector<device::Outcome>& outcomes, const Bindings& bindings) {
  const auto n = static_cast<std::size_t>(call.x.shape().rows);
  std::vector<T> factors(n * n);
  std::vector<int> pivots(n);
  std::vector<T> column(n);
  for (Index k = first; k < last; ++k) {
    device::SmallSystem<T> system{call.method, call.x.shape().rows, factors.data(), pivots.data(),
                                  column.data()};
    system.factorise(Member<T>(call.a, k, bindings));
    const Member<T> given(call.b ? *call.b : call.a, k, bindings);
    const auto b = [&](Index i, Index j) {
      return call.b ? given(i, j) : device::Convert<T>::from(i == j);
    };
    for (Index j = 0; j < call.x.shape().cols; ++j) {
      system.write_column(j, b, Member<T>(call.x, k, bindings));
    }
    outcomes[k] = system.outcome;
  }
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
    const auto members_of = [&](const Place& batch) {
      return [&, first = as_blas_input(batch).value()](Index k) {
        BlasMatrix member = first;
        member.address.offset += k * member_stride(batch) * size_of(batch.type);
        return operated<T>(member, batch.shape().rows, batch.shape().cols, bindings);
      };
    };
    const auto a = members_of(call.a);
    const auto b = members_of(call.b);
    const auto c = members_of(call.c);
    parallel_ranges(shape.count, shape.size() * call.a.shape().cols, [&](Index first, Index last) {
      for (Index k = first; k < last; ++k) {
        add_product(T{1}, a(k), b(k), c(k).stored.setZero());
      }
    });
  });
}

void run(const BatchSolve& call, const Bindings& bindings) {
  const Shape shape = call.x.shape();
  std::vector<device::Outcome> outcomes(static_cast<std::size_t>(shape.count));
  with_blas_type(call.x.type, [&]<class T>(T /*zero*/) {
    parallel_ranges(shape.count, shape.size() * shape.rows, [&](Index first, Index last) {
      solve_members<Computed<T>>(call, first, last, outcomes, bindings);
    });
  });
  const auto failed = std::ranges::find_if(
      outcomes, [](device::Outcome outcome) { return outcome != device::Outcome::fine; });
  if (failed != outcomes.end() && *bindings.failures == 0) {
    *bindings.failures = (failed - outcomes.begin() + 1) * failure_codes +
                         code_before_outcomes(call.method) + static_cast<Index>(*failed);
  }
}

}  // namespace lazuli::detail::cpu_backend
