#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("members") {

namespace {

template <class T>
Batch<T> whole_members(Index count, Index rows, Index cols, Layout layout) {
  Batch<T> Q(count, rows, cols, layout);
  Q = cast<T>(randi(-8, 8, count, rows, cols, Seed{1}));
  return Q;
}

// Whether the work on a batch gives, for each member, what it gives for that member alone.
template <class T, class Work>
bool holds_for_each(const Batch<T>& Q, const Work& work) {
  decltype(eval(work(Q))) all;
  run(all, work(Q));
  bool holds = all.count() == Q.count();
  for (const Index k : {Index{0}, Q.count() / 2, Q.count() - 1}) {
    const Matrix<typename decltype(all)::value_type> alone = work(Q[k]);
    holds = holds && (norm(all[k] - alone) <= 1e-5 * norm(alone)).value();
  }
  return holds;
}

constexpr std::array<std::array<Index, 3>, 4> sizes{
    {{1, 3, 4}, {700, 6, 6}, {5, 1, 9}, {9, 64, 37}}};

}  // namespace

TEST_CASE("all that takes an axis works on each member") {
  for (const auto [count, rows, cols] : sizes) {
    for (const Layout layout : layouts) {
      const Batch<float> Q = whole_members<float>(count, rows, cols, layout);
      for (const Axis axis : {per_row, per_col}) {
        INFO(count, " of ", rows, "×", cols, axis == per_row ? " per_row" : " per_col");
        CHECK(holds_for_each(Q, [=](const auto& A) { return sum(A % A, axis); }));
        CHECK(holds_for_each(Q, [=](const auto& A) { return argmax(A, axis); }));
        CHECK(holds_for_each(Q, [=](const auto& A) { return var(A, axis, Ddof{0}); }));
        CHECK(holds_for_each(Q, [=](const auto& A) { return softmax(A, axis); }));
        CHECK(holds_for_each(Q, [=](const auto& A) { return cumsum(A, axis); }));
        CHECK(holds_for_each(Q, [=](const auto& A) { return diff(A, axis); }));
        CHECK(holds_for_each(Q, [=](const auto& A) { return argsort(A, axis); }));
        CHECK(holds_for_each(Q, [=](const auto& A) { return median(A, axis); }));
        CHECK(
            holds_for_each(Q, [=](const auto& A) { return take_along(A, argmin(A, axis), axis); }));
      }
    }
  }
}

TEST_CASE("transforms work on each member") {
  for (const auto [count, rows, cols] : sizes) {
    const Batch<float> Q =
        whole_members<float>(count, rows, cols, rows == 6 ? row_major : col_major);
    INFO(count, " of ", rows, "×", cols);
    for (const Axis axis : {per_row, per_col}) {
      CHECK(holds_for_each(Q, [=](const auto& A) { return dft(A, axis); }));
      CHECK(
          holds_for_each(Q, [=](const auto& A) { return irdft(rdft(A + 1, 10, axis), 10, axis); }));
      CHECK(holds_for_each(Q, [=](const auto& A) { return ifftshift(A, axis); }));
    }
    CHECK(holds_for_each(Q, [](const auto& A) { return fftshift(dft2(A)); }));
    CHECK(holds_for_each(Q, [](const auto& A) { return idft2(A, 5, 8); }));
    CHECK(holds_for_each(Q, [](const auto& A) { return rdft2(A); }));
  }
  const Batch<cfloat> Z = whole_members<cfloat>(4, 64, 32, col_major);
  Batch<cfloat> spectra;
  CHECK(routines_of(run(spectra, dft(Z, per_col))) == Routines{Routine::fft});
  CHECK(routines_of(run(spectra, dft2(Z))) == Routines{Routine::fft});
}

TEST_CASE("indices, shifts and triangles work on each member") {
  const Vector<Index> idx{0, 0};
  for (const auto [count, rows, cols] : sizes) {
    const Batch<double> Q = whole_members<double>(count, rows, cols, col_major);
    CHECK(holds_for_each(Q, [&](const auto& A) { return A.t().rows(idx) + 1; }));
    CHECK(holds_for_each(Q, [](const auto& A) { return pad(roll(A, 1, 2) + 1, 1, 0, 0, 2); }));
    CHECK(holds_for_each(Q, [](const auto& A) { return trimat(A, lower); }));
    CHECK(holds_for_each(Q, [](const auto& A) { return trimat(A, upper, unit_diag); }));
    CHECK(holds_for_each(
        Q, [](const auto& A) { return A - each_row(A.row(0)) % each_col(A.col(0)); }));
  }
}

TEST_CASE("a vector has one element for each member") {
  using Floats = std::vector<float>;
  Batch<float> P = ones<float>(2, 2, 2);
  P[1] = Matrix<float>{{1, 2}, {2, 3}};
  CHECK(listed(P / each_member(sum(P))) ==
        Floats{0.25, 0.25, 0.25, 0.25, 0.125, 0.25, 0.25, 0.375});
  CHECK(listed(sum(P, across_members)) == Floats{2, 3, 3, 4});
  CHECK(listed(mean(P.row(1) + 1, across_members)) == Floats{2.5, 3});
  CHECK(listed(median(P)) == Floats{1, 2});
  CHECK(listed(var(P, Ddof{0})) == Floats{0, 0.5});
  CHECK(listed(topk(P, 1, per_row).values) == Floats{1, 1, 2, 3});
  CHECK(listed(sum(Batch<float>(0, 1, 2), across_members)) == Floats{0, 0});
  const auto shares = each_member(1 / sum(P));
  CHECK(listed(P * shares) == listed(P % shares));
  CHECK(listed(2 * shares * P * P.t()) == listed(eval(2 * shares % P) * P.t()));
  CHECK_ERROR(P * 2 + each_member(Vector<float>(3)), ShapeError, "shapes differ");
  CHECK_ERROR(each_row(P), ShapeError, "not vectors");
}

TEST_CASE("members are picked, written and added") {
  for (const Layout layout : layouts) {
    Batch<float> Q = whole_members<float>(5, 20, 30, layout);
    const Batch<float> old = Q;
    const Vector<Index> idx{3, 0, 3};
    const Batch<float> picked = Q[idx];
    CHECK(listed(picked[2]) == listed(Q[3]));
    CHECK(listed(eval(Q[arange<Index>(4, 0, -2)].t())[1]) == listed(Q[2].t()));
    Q[idx] += picked;
    CHECK(listed(Q[3]) == listed(3 * old[3]));
    Q.block(1, 1, 2, 2)[idx] = picked.block(0, 0, 2, 2) + 100;
    CHECK(listed(Q[0].block(1, 1, 2, 2)) == listed(old[0].block(0, 0, 2, 2) + 100));
    CHECK(listed(Q[1]) == listed(old[1]));
    Q = old;
    Q.rows(idx) += ones<float>(5, 3, 30);
    Q.cols(idx) = 0;
    CHECK(Q[4].at(3, 1) == old[4].at(3, 1) + 2);
    CHECK(listed(Q[2].col(3)) == listed(zeros<float>(20)));
    CHECK_ERROR(eval(Q[Vector<Index>{5}]), ShapeError, "5 is out of range");
  }
}

TEST_CASE("members may interleave, as attention heads do") {
  for (const Index tokens : {3, 70}) {
    constexpr Index heads = 4;
    constexpr Index width = 8;
    Matrix<float> X(tokens, heads * width, row_major);
    X = cast<float>(randi(-3, 4, tokens, heads * width, Seed{1}));
    Matrix<float> Y(tokens, heads * width, row_major);
    const auto split = [&](Matrix<float>& M) {
      return batch_view(M.data(), heads, tokens, width, row_major, heads * width, width);
    };
    split(Y) = split(X) * split(X).t() * split(X) + 1;
    for (Index k = 0; k < heads; ++k) {
      const auto head = X.block(0, k * width, tokens, width);
      CHECK(listed(Y.block(0, k * width, tokens, width)) == listed(head * head.t() * head + 1));
      CHECK(listed(split(X)[k]) == listed(head));
    }
    CHECK(listed(split(X)) == listed(eval(split(X) + 0)));
    CHECK(listed(split(X).to(Device::cpu())) == listed(split(X)));
    CHECK_ERROR(batch_view(X.data(), heads, tokens, width, row_major, heads * width, width - 1),
                ShapeError, "[batch_view]", "overlap");
  }
}

}  // TEST_SUITE("members")
