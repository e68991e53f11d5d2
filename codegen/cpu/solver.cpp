// LAPACK's factorisations, and its solves with them.
#include <lazuli/codegen/cpu/lapack.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/cpu/row_scales.hpp>
#include <lazuli/codegen/steps/shared/check.cuh>
#include <lazuli/core/buffer.hpp>

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <mutex>

namespace lazuli::detail::cpu_backend {
namespace {

// LAPACK takes this size of a workspace as a question, and answers in the workspace itself.
constexpr int query = -1;

template <class T>
class WorkArray {
 public:
  explicit WorkArray(Index size) : size_(size), memory_(Device::cpu(), size * Index{sizeof(T)}) {}

  // A float cannot hold every int, so LAPACK's answer may have been rounded down.
  static WorkArray as_answered(T answer) {
    const double size = std::ceil(static_cast<double>(std::real(answer)) * (1 + 0x1p-22));
    return WorkArray(std::clamp<Index>(static_cast<Index>(size), 1, most_for_blas));
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.data()); }
  [[nodiscard]] int size() const { return narrowed(size_); }

 private:
  Index size_;
  Buffer memory_;
};

// Calls routine(work, size) to ask for the size, and again to do the work. Returns its info.
template <class T, class Routine>
int with_workspace(const Routine& routine) {
  T answer{};
  if (const int info = routine(&answer, query); info != 0) {
    return info;
  }
  const auto work = WorkArray<T>::as_answered(answer);
  return routine(work.data(), work.size());
}

template <class T>
class Factorisation {
 public:
  Factorisation(const Factorise& call, const Bindings& bindings)
      : call_(call), bindings_(bindings) {}

  // It looks only at the elements that the factorisation reads. While a column is in the cache, it
  // also measures the rows that are to be scaled.
  [[nodiscard]] Index count_and_clear_non_finite() const {
    const bool is_lower = reads_lower_triangle(call_.method);
    std::atomic<Index> count = 0;
    std::mutex merging;
    std::ranges::fill(row_scales(), 0);
    parallel_ranges(n_, Index{m_} * n_ / 4, [&](Index first, Index last) {
      boost::container::small_vector<R, 64> sizes(row_scales().size());
      for (Index j = first; j < last; ++j) {
        const Index top = is_lower ? j : 0;
        const std::span column(reinterpret_cast<Computed<T>*>(a_) + top + j * ld_, m_ - top);
        if (!are_finite(column)) {
          const auto is_not_finite = std::not_fn(device::is_finite<Computed<T>>);
          count += std::ranges::count_if(column, is_not_finite);
          std::ranges::replace_if(column, is_not_finite, Computed<T>{});
        }
        measure_rows(column.data(), std::span(sizes.data(), sizes.size()));
      }
      const std::scoped_lock lock(merging);
      measure_rows(sizes.data(), row_scales());
    });
    return count;
  }

  [[nodiscard]] int potrf() const { return lapack::cholesky(n_, a_, ld_); }

  [[nodiscard]] int getrf() const {
    lapack::Swaps swaps(static_cast<std::size_t>(n_));
    const std::span scales = row_scales();
    scale_rows(reinterpret_cast<Computed<T>*>(a_), ld_, scales);
    const int info = routine_for<T>(lapack::getrf)(LAPACK_COL_MAJOR, m_, n_, a_, ld_, swaps.data());
    std::ranges::copy(swaps, bindings_.pointer<Index>(call_.vector.value()));
    append_in_pivot_order(scales, swaps);
    return info;
  }

  [[nodiscard]] int geqrf() const {
    return with_workspace<T>([&](T* work, int size) {
      return routine_for<T>(lapack::geqrf)(LAPACK_COL_MAJOR, m_, n_, a_, ld_,
                                           bindings_.pointer<T>(call_.vector.value()), work, size);
    });
  }

  [[nodiscard]] int syevd() const {
    const Index n = n_;
    const WorkArray<lapack_int> integers(3 + 5 * n);
    const bool has_vectors = call_.method == Method::eigh;
    const WorkArray<R> reals(is_complex_v<T> ? 1 + n * (has_vectors ? 5 + 2 * n : 1) : 0);
    return with_workspace<T>([&](T* work, int size) {
      // The question is answered in each workspace.
      const auto call = [&](auto... of_complex) {
        return routine_for<T>(lapack::syevd)(LAPACK_COL_MAJOR, has_vectors ? 'V' : 'N', 'L', n_, a_,
                                             ld_, values(), work, size, of_complex...,
                                             integers.data(), integers.size());
      };
      if constexpr (is_complex_v<T>) {
        return call(reals.data(), reals.size());
      } else {
        return call();
      }
    });
  }

  [[nodiscard]] int gesdd() const {
    const Index m = m_;
    const Index n = n_;
    const WorkArray<lapack_int> integers(8 * n);
    const Index for_each_column = call_.u ? std::max(5 * n + 7, 2 * (m + n) + 1) : 7;
    const WorkArray<R> reals(is_complex_v<T> ? n * for_each_column : 0);
    return with_workspace<T>([&](T* work, int size) {
      const auto call = [&](auto... of_complex) {
        return routine_for<T>(lapack::gesdd)(
            LAPACK_COL_MAJOR, call_.u ? 'S' : 'N', m_, n_, a_, ld_, values(), vectors(call_.u), m_,
            vectors(call_.v_adjoint), n_, work, size, of_complex..., integers.data());
      };
      if constexpr (is_complex_v<T>) {
        return call(reals.data());
      } else {
        return call();
      }
    });
  }

  [[nodiscard]] int geev() const {
    auto* const eigenvalues = bindings_.pointer<std::complex<R>>(call_.vector.value());
    const WorkArray<R> reals(2 * Index{n_});
    R* const re = reals.data();
    const int info = with_workspace<T>([&](T* work, int size) {
      const auto routine = routine_for<T>(lapack::geev);
      if constexpr (is_complex_v<T>) {
        return routine(LAPACK_COL_MAJOR, 'N', 'V', n_, a_, ld_, eigenvalues, nullptr, 1,
                       vectors(call_.u), n_, work, size, re);
      } else {
        return routine(LAPACK_COL_MAJOR, 'N', 'V', n_, a_, ld_, re, re + n_, nullptr, 1,
                       vectors(call_.u), n_, work, size);
      }
    });
    if constexpr (!is_complex_v<T>) {
      std::transform(re, re + n_, re + n_, eigenvalues,
                     [](R x, R y) { return std::complex(x, y); });
    }
    return info;
  }

 private:
  using R = Real<T>;

  // Zero times anything else is NaN, and this sum vectorises.
  static bool are_finite(std::span<Computed<T>> elements) {
    const R* parts = reinterpret_cast<const R*>(elements.data());
    return device::Alone::sum<R>(elements.size_bytes() / sizeof(R),
                                 [=](Index k) { return parts[k] * 0; }) == 0;
  }

  [[nodiscard]] std::span<R> row_scales() const {
    return call_.row_scales ? std::span(bindings_.pointer<R>(*call_.row_scales), m_)
                            : std::span<R>();
  }

  [[nodiscard]] R* values() const { return bindings_.pointer<R>(call_.vector.value()); }

  [[nodiscard]] T* vectors(const std::optional<ArrayRef>& wanted) const {
    return wanted ? bindings_.pointer<T>(*wanted) : nullptr;
  }

  const Factorise& call_;
  const Bindings& bindings_;
  int m_ = narrowed(call_.m);
  int n_ = narrowed(call_.n);
  T* a_ = bindings_.pointer<T>(call_.a.address);
  int ld_ = narrowed(call_.a.ld);
};

template <class T>
int factorise(const Factorise& call, const Bindings& bindings) {
  const Factorisation<T> routines(call, bindings);
  *bindings.pointer<Index>(call.non_finite.value()) = routines.count_and_clear_non_finite();
  switch (call.method) {
    case Method::cholesky:
      return routines.potrf();
    case Method::lu:
      return routines.getrf();
    case Method::qr:
      return routines.geqrf();
    case Method::eigh:
    case Method::eigvalsh:
      return routines.syevd();
    case Method::svd:
    case Method::svdvals:
      return routines.gesdd();
    case Method::eig:
      return routines.geev();
    case Method::diagonal:
    case Method::triangular:
      break;
  }
  return 0;
}

}  // namespace

void run(const Factorise& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    *bindings.pointer<int>(call.info) = factorise<T>(call, bindings);
  });
}

void run(const TestPivots& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class E>(E /*zero*/) {
    using T = Computed<E>;
    const device::PivotTest<T> test{call.how,
                                    bindings.pointer<T>(call.factors.address),
                                    call.factors.ld,
                                    call.m,
                                    std::min(call.m, call.n),
                                    call.diagonal ? bindings.pointer<T>(*call.diagonal) : nullptr,
                                    call.depth,
                                    bindings.pointer<Real<E>>(call.scratch)};
    const Index elements_read = call.diagonal ? test.n : test.n * test.n / 8;
    parallel_ranges(test.n, elements_read, [&](Index first, Index last) {
      for (Index k = first; k < last; ++k) {
        test.screen(k, device::Alone{});
      }
    });
    *bindings.pointer<Index>(call.dependent) = test.dependent_column(device::Alone{});
  });
}

void run(const Getrs& call, const Bindings& bindings) {
  const lapack::Swaps swaps = lapack::swaps_from(bindings.pointer<Index>(call.swaps), call.n);
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    lapack::check(
        routine_for<T>(lapack::getrs)(
            LAPACK_COL_MAJOR, lapack::letter_of(call.a.op), narrowed(call.n),
            narrowed(call.columns), bindings.pointer<T>(call.a.address), narrowed(call.a.ld),
            swaps.data(), bindings.pointer<T>(call.b.address), narrowed(call.b.ld)),
        "getrs");
  });
}

void run(const Ormqr& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    // LAPACK writes on the reflectors' diagonal for a while, and threads may share kept ones.
    const bool may_be_shared = call.reflectors.address.home == BufferKind::operand;
    const WorkArray<T> own(may_be_shared ? call.reflectors.ld * call.k : 0);
    const T* reflectors = bindings.pointer<T>(call.reflectors.address);
    std::copy_n(reflectors, may_be_shared ? call.reflectors.ld * call.k : 0, own.data());
    const auto reflect = [&](T* work, int size) {
      return routine_for<T>(lapack::ormqr)(
          LAPACK_COL_MAJOR, 'L', lapack::letter_of(call.reflectors.op), narrowed(call.m),
          narrowed(call.n), narrowed(call.k), may_be_shared ? own.data() : reflectors,
          narrowed(call.reflectors.ld), bindings.pointer<T>(call.scales),
          bindings.pointer<T>(call.b.address), narrowed(call.b.ld), work, size);
    };
    lapack::check(with_workspace<T>(reflect), "ormqr");
  });
}

void run(const Check& call, const Bindings& bindings) {
  static_assert(device::failure_codes == failure_codes && device::stray_bias == stray_bias);
  const Findings& findings = call.findings;
  const auto at = [&]<class N>(N /*zero*/, const std::optional<ArrayRef>& array) {
    return array ? bindings.pointer<const N>(*array) : nullptr;
  };
  device::judge(
      {at(Index{}, findings.non_finite), call.code_of(findings.if_counted)},
      {at(int{}, findings.info), call.code_of(findings.if_info)},
      {at(Index{}, findings.dependent), call.code_of(Cause::singular)},
      call.code_of(Cause::refused), call.code_of(Cause::overflow),
      {at(bool{}, findings.failed_before), bindings.pointer<bool>(call.failed), bindings.failures});
}

}  // namespace lazuli::detail::cpu_backend
