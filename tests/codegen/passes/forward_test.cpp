// Values in place of the loads of their arrays.
#include "support/passes.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("forward") {

namespace {

std::string forwarded(detail::Job job) {
  return printed(
      forward(import_job(job), for_a_gpu, [](const detail::Graph& g, const detail::Planning& p) {
        const detail::Graph flat = simplify(g, p.order);
        return estimate_before_merging(order(flat, p, estimate_before_merging), p);
      }));
}

}  // namespace

TEST_CASE_FIXTURE(Operands, "a transient array with one use becomes its formula") {
  const Statement first(C, exp(A));
  const Statement second(D, -C.t());
  std::array job{first.assignment(), second.assignment()};
  CHECK(forwarded(job) == printed(import_job(job)));
  job[0].lifetime = detail::Lifetime::transient;
  CHECK(forwarded(job) == R"(
%0 = in0 : 64×64
%1 = exp %0' : 64×64
%2 = negate %1 : 64×64
dst1 <- %2
)");
  job[0].forwarding = detail::Forwarding::barred;
  CHECK(forwarded(job) == printed(import_job(job)));
}

TEST_CASE_FIXTURE(Operands, "it stays if a view reads it, or if its operand is written first") {
  const Statement first(C, exp(A));
  const Statement part(x, C.col(1));
  const Statement overwrite(A.row(2), y.t());
  const Statement last(D, -C);
  for (const detail::Assignment& between : {part.assignment(), overwrite.assignment()}) {
    std::array job{first.assignment(), between, last.assignment()};
    job[0].lifetime = detail::Lifetime::transient;
    CHECK(forwarded(job) == printed(import_job(job)));
  }
}

}  // TEST_SUITE("forward")
