#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/routines/solver/svd.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/codegen/target/spectra.hpp>

namespace lazuli::detail {
namespace {

std::vector<ArrayRef> results_of(Method method, const ArrayRef& a, PlanData& plan) {
  const auto [m, n, count] = a.shape();
  const Index k = std::min(m, n);
  const auto batch = [&, members = count](ElementType type, Index rows, Index cols) {
    return plan.temporary(type, {rows, cols, members});
  };
  std::vector results{batch(a.type, m, k)};
  if (method != Method::qr) {
    results.push_back(batch(method == Method::lu ? ElementType::index : real_type(a.type), k, 1));
  }
  if (method != Method::eigh) {
    results.push_back(batch(a.type, k, method == Method::lu ? 1 : n));
  }
  return results;
}

// LAPACK's call on one member.
Factorise for_one_member(Method method, ElementType type, Shape shape, PlanData& plan) {
  const auto [m, n, count] = shape;
  const Index k = std::min(m, n);
  const auto number = [&] { return plan.temporary(ElementType::index, {1, 1}); };
  Factorise each{method,   type, m, n, as_blas_output(plan.temporary(type, {m, n})).value(),
                 number(), {}};
  each.non_finite = number();
  const ElementType of_spectrum = method == Method::qr ? type : real_type(type);
  each.vector = plan.temporary(method == Method::lu ? ElementType::index : of_spectrum, {k, 1});
  if (method == Method::lu) {
    each.row_scales = plan.temporary(real_type(type), {n, 2});
  } else if (method == Method::svd) {
    each.u = plan.temporary(type, {m, n});
    each.v_adjoint = plan.temporary(type, {n, n});
  }
  return each;
}

void add_with_vendor(const BatchFactorise& whole, PlanData& plan) {
  const auto [m, n, count] = whole.a.shape();
  const ElementType type = whole.a.type;
  const Method method = whole.method;
  const ArrayRef work =
      method == Method::svd ? plan.temporary(type, whole.a.shape()) : whole.results[0];
  // An Index has room for two ints.
  const auto ints = [&, members = count](Index each) {
    return plan.temporary(ElementType::index, {device::divide_up(each * members, 2), 1});
  };
  Factorise vendor{method, type, m, n, as_blas_output(work).value(), ints(2), plan.workspace()};
  vendor.vector = method == Method::lu ? ints(n) : whole.results[1];
  if (method == Method::lu) {
    vendor.pointers = plan.temporary(ElementType::index, {count, 1});
  } else if (method == Method::svd) {
    vendor.u = whole.results[0];
    vendor.v_adjoint = whole.results[2];
  }
  const ArrayRef scales =
      plan.temporary(real_type(type), {method == Method::lu ? 2 * n : 1, count});
  plan.add({Routine::check}, AroundVendor{AroundVendor::Phase::before, whole, vendor, scales});
  method == Method::svd ? add_gesvd(vendor, plan) : plan.add({routine_of(method)}, vendor);
  plan.add({Routine::check}, AroundVendor{AroundVendor::Phase::after, whole, vendor, scales});
}

// The right singular vectors of A are the eigenvectors of A.h()*A.
void add_start(BatchFactorise& call, PlanData& plan) {
  const ElementType type = call.a.type;
  const auto [m, n, count] = call.a.shape();
  const auto multiply = [&](const ArrayRef& left, const ArrayRef& right, const ArrayRef& product) {
    plan.add({Routine::gemm}, BatchGemm{left, right, product, Precision::full});
  };
  const ArrayRef square = plan.temporary(type, {n, n, count});
  const Index order = EstimateVectors::padded(n);
  EstimateVectors estimate{call.a, square, plan.temporary(type, square.shape()),
                           plan.temporary(type, {order, order, count}),
                           plan.temporary(real_type(type), {order, 3 * order, count})};
  ArrayRef whole = square;
  if (call.method == Method::svd) {
    whole = as_blas_input(call.a) && as_blas_input(call.a.flipped(adjoining))
                ? call.a
                : copy_to_temporary(call.a, type, plan);
    multiply(whole.flipped(adjoining), whole, square);
    estimate.lower = square;
    estimate.whole.reset();
  }
  plan.add({routine_of(call.method), "rough vectors spare Jacobi's method most of its sweeps"},
           estimate);
  call.start = estimate.vectors;
  call.a_times_start = plan.temporary(type, call.a.shape());
  multiply(whole, estimate.vectors, *call.a_times_start);
}

}  // namespace

Factors factorise_members(Method method, ArrayRef a, PlanData& plan) {
  const auto [m, n, count] = a.shape();
  if (method == Method::svd && m < n) {  // A' = U s V.h() gives A = conj(V) s conj(U).h()
    const Factors transposed = factorise_members(method, a.transposed(), plan);
    const Flip conjugation{.conjugated = is_complex(a.type)};
    return {method, transposed.right.value().flipped(conjugation), transposed.vector,
            transposed.left.flipped(conjugation)};
  }
  check_member_size(routine_of(method), a.shape());
  const Planning& planning = plan.planning;
  a = as_type(a, a.type, plan);
  BatchFactorise call{method, count > 1 ? for_each_member(a, count, plan) : a,
                      results_of(method, a, plan)};
  const bool is_small = planning.allows_gpu_kernels() && m <= largest_factorised_member;
  bool is_by_vendor = false;
  if (!planning.machine.is_gpu()) {
    call.each = for_one_member(method, a.type, a.shape(), plan);
  } else if (method == Method::svd && !is_small && suits_jacobi(a.shape())) {
    call.room = plan.temporary(a.type, {m + n, n, count});
  } else if (method == Method::eigh && !is_small && beats_batched_eigh(a.type, n, planning)) {
    call.room = plan.temporary(a.type, a.shape());
  } else {
    is_by_vendor = method == Method::lu ? !fits_on_chip(a.type, n, planning)
                                        : method != Method::qr && !is_small;
  }
  if (call.room && pays_to_estimate(method, a.shape(), planning.machine)) {
    add_start(call, plan);
  }
  is_by_vendor ? add_with_vendor(call, plan) : plan.add({routine_of(method)}, call);

  const std::vector<ArrayRef>& results = call.results;
  if (method == Method::lu) {
    return {.method = method, .left = results[0], .vector = results[1], .pivots = results[2]};
  }
  const Flip of_v{is_by_vendor, is_by_vendor && is_complex(a.type)};
  return {method, results[0], results[1],
          results.back().flipped(method == Method::svd ? of_v : Flip{})};
}

}  // namespace lazuli::detail
