// Decomposes the members of a batch, one after another, by LAPACK.
#include <lazuli/codegen/cpu/lapack.hpp>
#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

#include <numeric>
#include <vector>

namespace lazuli::detail::cpu_backend {
namespace {

template <class E>
class MemberFactors {
 public:
  MemberFactors(const BatchFactorise& call, const Bindings& bindings)
      : call_(call), bindings_(bindings) {}

  device::Outcome factorise(Index k) {
    const Member<T> a(call_.a, k, bindings_);
    fill<T>(each_.a.array, 0, [&](Index i, Index j) { return a(i, j); });
    run(each_, bindings_);
    const bool is_finite = *bindings_.pointer<Index>(each_.non_finite.value()) == 0;
    // LU's tells of a zero pivot, which is no failure.
    const bool has_converged =
        call_.method == Method::lu || *bindings_.pointer<int>(each_.info) == 0;
    is_spoilt_ = !is_finite || !has_converged;
    if (call_.method == Method::lu) {
      store_lu(k);
    } else if (call_.method == Method::qr) {
      store_qr(k);
    } else {
      store_spectrum(k);
    }
    const auto unless_finite = has_converged ? device::Outcome::fine : device::Outcome::unconverged;
    return is_finite ? unless_finite : device::Outcome::not_finite;
  }

 private:
  using T = Computed<E>;
  using R = Real<E>;

  template <class To, class Element>
  void fill(const ArrayRef& batch, Index k, const Element& element) const {
    const Member<To> member(batch, k, bindings_);
    for (Index j = 0; j < batch.shape().cols; ++j) {
      for (Index i = 0; i < batch.shape().rows; ++i) {
        member(i, j) = element(i, j);
      }
    }
  }

  template <class To, class Element>
  void store(std::size_t result, Index k, const Element& element) const {
    fill<To>(call_.results[result], k, [&](Index i, Index j) -> To {
      return is_spoilt_ ? device::not_a_number<To>() : element(i, j);
    });
  }

  void store_lu(Index k) const {
    const Index* const from_one = bindings_.pointer<Index>(each_.vector.value());
    const R* const scales = bindings_.pointer<R>(each_.row_scales.value()) + each_.n;
    const auto factor = [&](Index i, Index j) {
      return device::unscaled_factor(work_(i, j), i > j, scales[i], scales[j]);
    };
    store<T>(0, k, factor);
    store<T>(2, k, [&](Index i, Index /*j*/) {
      return from_one[i] == i + 1 ? factor(i, i) : -factor(i, i);
    });
    Index* const rows = &Member<Index>(call_.results[1], k, bindings_)(0, 0);
    std::iota(rows, rows + each_.n, 0);
    for (Index i = 0; i < each_.n; ++i) {
      std::swap(rows[i], rows[from_one[i] - 1]);
    }
  }

  void store_qr(Index k) {
    store<T>(1, k, [&](Index i, Index j) { return i <= j ? work_(i, j) : T{}; });
    const int m = narrowed(each_.m);
    const int count = narrowed(std::min(each_.m, each_.n));
    constexpr int block = 32;
    room_.resize(static_cast<std::size_t>(count) * block);
    lapack::check(routine_for<E>(lapack::orgqr)(
                      LAPACK_COL_MAJOR, m, count, count, bindings_.pointer<E>(each_.a.address), m,
                      bindings_.pointer<E>(each_.vector.value()), room_.data(), count * block),
                  "orgqr");
    store<T>(0, k, work_);
  }

  void store_spectrum(Index k) const {
    store<T>(0, k, Member<T>(each_.u ? *each_.u : each_.a.array, 0, bindings_));
    store<R>(1, k, Member<R>(each_.vector.value(), 0, bindings_));
    if (each_.v_adjoint) {
      const Member<T> adjoint(*each_.v_adjoint, 0, bindings_);
      store<T>(2, k, [&](Index i, Index j) { return device::conj(adjoint(j, i)); });
    }
  }

  const BatchFactorise& call_;
  const Bindings& bindings_;
  const Factorise& each_ = call_.each.value();
  Member<T> work_{each_.a.array, 0, bindings_};
  std::vector<E> room_;
  bool is_spoilt_ = false;
};

}  // namespace

void run(const BatchFactorise& call, const Bindings& bindings) {
  std::vector<device::Outcome> outcomes;
  with_blas_type(call.a.type, [&]<class E>(E /*zero*/) {
    MemberFactors<E> members(call, bindings);
    for (Index k = 0; k < call.a.shape().count; ++k) {
      outcomes.push_back(members.factorise(k));
    }
  });
  log_first_failure(outcomes, code_before_outcomes(call.method), bindings);
}

}  // namespace lazuli::detail::cpu_backend
