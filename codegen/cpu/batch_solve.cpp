// Solves with the members of a batch: small ones by the kernels' own code, and large ones by
// LAPACK.
#include <lazuli/codegen/cpu/lapack.hpp>
#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/cpu/row_scales.hpp>

#include <vector>

namespace lazuli::detail::cpu_backend {
namespace {

using device::BatchMethod, device::Outcome;

// Up to this order, plain loops on all threads take less time than LAPACK's calls.
constexpr Index largest_for_loops = 32;

template <class T>
auto right_side(const BatchSolve& call, Index k, const Bindings& bindings) {
  return [&call, given = Member<T>(call.b ? *call.b : call.a, k, bindings)](Index i, Index j) {
    return call.b ? given(i, j) : device::Convert<T>::from(i == j);
  };
}

template <class T>
void solve_small(const BatchSolve& call, Index first, Index last, std::span<Outcome> outcomes,
                 const Bindings& bindings) {
  const auto n = static_cast<std::size_t>(call.x.shape().rows);
  std::vector<T> factors(n * n);
  std::vector<int> pivots(n);
  std::vector<T> columns(2 * n);
  std::vector<typename device::SmallSystem<T>::R> scales(n);
  for (Index k = first; k < last; ++k) {
    device::SmallSystem<T> system{call.method,   call.x.shape().rows, factors.data(),
                                  pivots.data(), columns.data(),      scales.data()};
    const Member<T> a(call.a, k, bindings);
    system.factorise(a);
    const auto b = system.scaled_like(a, right_side<T>(call, k, bindings));
    for (Index j = 0; j < call.x.shape().cols; ++j) {
      system.write_column(j, b, Member<T>(call.x, k, bindings));
    }
    outcomes[k] = system.outcome;
  }
}

template <class E>
class LargeSystem {
  using T = Computed<E>;

 public:
  LargeSystem(const BatchSolve& call, const Bindings& bindings)
      : call_(call), bindings_(bindings) {}

  Outcome solve(Index k) {
    Outcome outcome = load(Member<T>(call_.a, k, bindings_)) ? factorise() : Outcome::not_finite;
    // The factor of a member that has failed before is NaN, and so is its solution.
    const bool is_spoilt = outcome == Outcome::not_finite && method_ == BatchMethod::substitute;
    T* x = &Member<T>(call_.x, k, bindings_)(0, 0);
    if (outcome != Outcome::fine) {
      std::fill_n(x, Index{n_} * columns_, device::not_a_number<T>());
    } else if (method_ == BatchMethod::cholesky) {
      std::ranges::copy(factors_, x);
    } else {
      substitute(right_side<T>(call_, k, bindings_), x);
    }
    return is_spoilt ? Outcome::fine : outcome;
  }

 private:
  static E* native(T* elements) { return reinterpret_cast<E*>(elements); }

  // Returns whether all that it reads is finite.
  bool load(const Member<T>& a) {
    for (Index j = 0; j < n_; ++j) {
      for (Index i = 0; i < n_; ++i) {
        factors_[i + j * n_] = method_ == BatchMethod::lu || i >= j ? a(i, j) : T{};
      }
    }
    return std::ranges::all_of(factors_, device::is_finite<T>);
  }

  Outcome factorise() {
    E* a = native(factors_.data());
    if (method_ == BatchMethod::cholesky) {
      return lapack::cholesky(n_, a, n_) == 0 ? Outcome::fine : Outcome::indefinite;
    }
    if (method_ == BatchMethod::lu) {
      std::ranges::fill(scales_, 0);
      for (Index j = 0; j < n_; ++j) {
        measure_rows(&factors_[j * n_], std::span(scales_));
      }
      scale_rows(factors_.data(), n_, std::span(scales_));
      routine_for<E>(lapack::getrf)(LAPACK_COL_MAJOR, n_, n_, a, n_, swaps_.data());
    }
    const device::PivotTest<T> test{
        device::factored_by(method_), factors_.data(), n_, n_, n_, nullptr, 0, scratch_.data()};
    for (Index k = 0; k < n_; ++k) {
      test.screen(k, device::Alone{});
    }
    return test.dependent_column(device::Alone{}) == 0 ? Outcome::fine : Outcome::singular;
  }

  void substitute(const auto& b, T* x) {
    for (Index j = 0; j < columns_; ++j) {
      for (Index i = 0; i < n_; ++i) {
        x[i + j * n_] = b(i, j) / scales_[i];
      }
    }
    const E* a = native(factors_.data());
    lapack::check(method_ == BatchMethod::lu
                      ? routine_for<E>(lapack::getrs)(LAPACK_COL_MAJOR, 'N', n_, columns_, a, n_,
                                                      swaps_.data(), native(x), n_)
                      : routine_for<E>(lapack::potrs)(LAPACK_COL_MAJOR, 'L', n_, columns_, a, n_,
                                                      native(x), n_),
                  "solve");
  }

  const BatchSolve& call_;
  const Bindings& bindings_;
  BatchMethod method_ = call_.method;
  int n_ = narrowed(call_.x.shape().rows);
  int columns_ = narrowed(call_.x.shape().cols);
  std::vector<T> factors_ = std::vector<T>(Index{n_} * n_);
  std::vector<lapack_int> swaps_ = std::vector<lapack_int>(n_);
  std::vector<Real<E>> scales_ = std::vector<Real<E>>(n_, 1);
  std::vector<Real<E>> scratch_ = std::vector<Real<E>>(n_ * device::pivot_scratch_reals);
};

}  // namespace

void log_first_failure(std::span<const Outcome> outcomes, Index code, const Bindings& bindings) {
  const auto failed =
      std::ranges::find_if(outcomes, [](Outcome outcome) { return outcome != Outcome::fine; });
  if (failed != outcomes.end() && *bindings.failures == 0) {
    *bindings.failures =
        (failed - outcomes.begin() + 1) * failure_codes + code + static_cast<Index>(*failed);
  }
}

void run(const BatchSolve& call, const Bindings& bindings) {
  const Shape shape = call.x.shape();
  std::vector<Outcome> outcomes(static_cast<std::size_t>(shape.count));
  with_blas_type(call.x.type, [&]<class E>(E /*zero*/) {
    if (shape.rows <= largest_for_loops) {
      return parallel_ranges(shape.count, shape.size() * shape.rows, [&](Index first, Index last) {
        solve_small<Computed<E>>(call, first, last, outcomes, bindings);
      });
    }
    LargeSystem<E> system(call, bindings);
    for (Index k = 0; k < shape.count; ++k) {
      outcomes[k] = system.solve(k);
    }
  });
  log_first_failure(outcomes, code_before_outcomes(call.method), bindings);
}

}  // namespace lazuli::detail::cpu_backend
