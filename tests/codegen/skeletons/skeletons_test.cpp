// A statement for every kind of generated kernel. scripts/sanitize-gpu runs these under
// compute-sanitizer.
#include "support/sparse.hpp"

#ifdef LAZULI_HAS_CUDA
#include "support/accuracy.hpp"
#include "support/nvrtc.hpp"
#endif

using namespace lazuli;
using namespace support;

TEST_SUITE("skeletons") {

namespace {

using T = cdouble;  // the type that needs most registers and shared memory

Matrix<T> drawn(Index rows, Index cols) { return randu<T>(rows, cols, Seed{7}); }
Vector<T> drawn(Index size) { return randu<T>(size, Seed{8}); }

// Without a GPU, the kernels are compiled for old and new cards. With one, they are run.
template <class Formula>
void check_skeleton(const std::vector<std::string>& calls, const Formula& formula,
                    const std::vector<int>& architectures = {75, 80, 90, 100, 120}) {
  INFO(calls.front());
  if (architectures == std::vector{90} && !plans_for_hopper()) {
    return;
  }
  // initcheck does not see what cuBLAS's bulk copies write, so the result starts as zeros.
  auto result = eval(0 * formula());
  result = formula();
  const std::string source = explain(result, formula(), Target::cuda).source();
  check_words(source.substr(source.find("extern \"C\" __global__")), calls);

  if (default_device().is_gpu()) {
    const Scope scope{Device::cpu()};
    const auto expected = eval(formula());
    CHECK(largest_of(abs(result.to(Device::cpu()) - expected)) <=
          1e-11 * largest_of(abs(expected)));
    return;
  }
#ifdef LAZULI_HAS_CUDA
  const Compile how =
      std::getenv("LAZULI_COMPILE_WHOLE") != nullptr ? Compile::whole : Compile::front_end;
  for (const int architecture : architectures) {
    CHECK(complaints_about(source, architecture, how) == "");
  }
#endif
}

}  // namespace

TEST_CASE("passes") {
  check_skeleton({"lazuli_map_"}, [] { return drawn(70, 45) % drawn(45, 70).t(); });
  check_skeleton({"lazuli_reduce_"}, [] { return sum(drawn(3000, 37), per_col); });
  check_skeleton({"lazuli_reduce_"}, [] { return drawn(37) + sum(drawn(37, 3000), per_row); });
}

TEST_CASE("lines on chip") {
  check_skeleton({"Running::along_memory"}, [] { return var(drawn(700, 9), per_col); }, {75, 120});
  check_skeleton({"Running::across_memory"}, [] { return var(drawn(37, 90), per_row); }, {75, 120});
  check_skeleton(
      {"keep_to_a_member"},
      [] { return sum(pow(softmax(randu<double>(3, 70, 37, Seed{1}), per_row), 2), per_row); },
      {75});
  // These take a cluster, and a last reduction across the lines.
  check_skeleton({"__cluster_dims__"}, [] { return softmax(real(drawn(20000, 2)), per_col); },
                 {90});
  check_skeleton({"store_across"},
                 [] {
                   const Matrix<T> A = drawn(530, 2000);
                   return A * A.h() * drawn(530);
                 },
                 {90});
}

TEST_CASE("pairs") {
  check_skeleton({"Pairing::distance"},
                 [] { return min(sqdist(real(drawn(601, 19)), real(drawn(450, 19))), per_row); },
                 {75, 120});
  const auto kernel_sums = [] {
    const Matrix<double> X = real(drawn(12'300, 3));
    return sum(exp(-sqdist(X, X)), per_row);
  };
  check_skeleton({"SymmetricPairs"}, kernel_sums, {75, 120});
}

TEST_CASE("streamed products") {
  const auto whole = [](Index rows, Index cols) {
    return eval(cast<float>(floor(3 * real(drawn(rows, cols)))));
  };
  check_skeleton({"streamed::RowStates"},
                 [&] { return min(sqdist(whole(2500, 90), whole(2100, 90)), per_row); }, {90});
  const auto is_shown = each_col(arange<Index>(8400)) >= 12 * each_row(arange<Index>(700));
  check_skeleton(
      {"streamed::SecondProduct", "streamed::mask"},
      [&] { return where(is_shown, whole(8400, 45) * whole(45, 700), 0) * whole(700, 9); }, {90});
}

TEST_CASE("small matrices") {
  const Matrix<T> A = drawn(5, 5) + 3 * eye();
  Matrix<T> X(5, 5);
  const auto formula = solve(A, solve(A * A.h(), A)) / norm(A);
  const Graph graph = capture([&] { X = formula; });
  const Plan plan = explain(graph, Target::cuda);
  check_words(plan.source(), {"small::potrf<", "small::getrf<"});
  check_kernels_compile(plan);
  graph();
  CHECK((norm(X - formula) <= 1e-13 * norm(X)).value());
}

TEST_CASE("scans") {
  check_skeleton({"lazuli_scan_", "clear_board"}, [] { return cumsum(drawn(2500, 3), per_col); });
  check_skeleton({"clear_board"}, [] { return cumsum(drawn(45, 170), per_row); }, {75, 120});
}

TEST_CASE("indices, stencils and selections") {
  const std::vector<int> ends{75, 120};  // for kernels that have nothing of any one card
  const auto labels = [](Index bins) { return eval(randi(0, bins, 700, Seed{1})); };
  check_skeleton({"table_of"}, [&] { return drawn(9, 20).rows(labels(9)); }, ends);
  check_skeleton({"stencil0"}, [] { return conv2(drawn(70, 41), drawn(3, 2)); }, ends);
  check_skeleton({"add_in_bins"}, [&] { return sum_by(drawn(700, 3), labels(9), 9); }, ends);
  check_skeleton(
      {"add_rows_in_bins"}, [&] { return sum_by(drawn(20, 700).t(), labels(9), 9); }, ends);
  check_skeleton({"add_in_runs"}, [&] { return sum_by(drawn(700, 3), labels(900), 900); }, ends);
  check_skeleton({"count_rows"}, [&] { return bincount(labels(9), 9) * 1.0; }, ends);
  check_skeleton({"RadixSelect"}, [] { return median(real(drawn(40000, 2)), per_col); }, ends);
  // Only statements reach these two.
  const Matrix<T> rows = drawn(700, 5);
  Matrix<T> few(9, 5, row_major);
  run(few.rows(labels(9)), rows);
  CHECK(listed(few.row(labels(9).at(699))) == listed(rows.row(699)));
  CHECK(listed(topk(real(rows), 3, per_col).values) ==
        listed(sort(real(rows), per_col, descending).block(0, 0, 3, 5)));
}

TEST_CASE("structured products") {
  check_skeleton({"lazuli_tiles_"}, [] { return hpmat(drawn(300 * 301 / 2), upper) * drawn(300); });
  check_skeleton({"lazuli_panels_"}, [] { return symmat(drawn(90, 90), lower) * drawn(90, 41); });
  check_skeleton({"lazuli_strips_"}, [] { return hbmat(drawn(9, 700), upper) * drawn(700); });
  check_skeleton({"lazuli_mirror_"}, [] {
    const Matrix<T> A = drawn(70, 9);
    return A * A.h();
  });
}

TEST_CASE("sparse matrices") {
  const std::vector<int> ends{75, 120};
  const auto even = [] { return differences<T>(700); };
  const auto arrow = [&] { return Sparse<T>(even() + each_col(arange<Index>(700) == 600)); };
  check_skeleton({"reduce_even_rows"}, [&] { return even() * drawn(700) + drawn(700); }, ends);
  const auto long_rows = [] { return Sparse<T>(drawn(5, 800)); };
  check_skeleton(
      {"reduce_even_rows<512, 128"}, [&] { return norm(long_rows() * drawn(800)) * drawn(2); },
      ends);
  check_skeleton(
      {"UnevenRows"}, [&] { return dot(drawn(700), arrow() * drawn(700)) * drawn(2); }, ends);
  check_skeleton({"multiply_even_rows"}, [&] { return even() * drawn(700, 3); }, ends);
  check_skeleton({"multiply_rows"}, [&] { return even() * drawn(9, 700).t(); }, ends);
  check_skeleton({"multiply_uneven_rows"}, [&] { return arrow() * drawn(700, 9); }, ends);
  check_skeleton({"multiply_tiles"}, [&] { return arrow() * drawn(9, 700).t(); }, ends);
  check_skeleton(
      {"SparseTriangle"}, [&] { return solve(trimat(arrow(), lower), drawn(700, 2)); }, ends);
}

TEST_CASE("solves") {
  check_skeleton({"lazuli_substitution_", "lazuli_check_"}, [] {
    return solve(tbmat(eval(drawn(4, 200) / 9), lower, unit_diag), drawn(200));
  });
  const auto lower_of = [](Index n) { return Matrix<double>(real(drawn(n, n)) + n * eye()); };
  check_skeleton({"lazuli_substitution_"},
                 [&] { return solve(trimat(Matrix<T>(lower_of(150)), lower).h(), drawn(150, 3)); });
  check_skeleton(
      {"substitute_by_threads"},
      [&] { return randu<double>(1 << 16, 40, Seed{1}) * inv(trimat(lower_of(40), lower)); }, {90});
}

TEST_CASE("the test of pivots") {
  // The last pivot is small, so the test takes its long way.
  const auto solved = [](Index n) {
    Matrix<T> A = drawn(n, n) + 20 * eye();
    A.col(n - 1) = A.col(3) + 1e-9 * A.col(n - 1);
    return A * solve(A, A.col(5));
  };
  check_skeleton({"lazuli_pivot_trials_"}, [&] { return solved(100); });
  check_skeleton({"compose_swaps"}, [&] { return solved(150); }, {75});
  check_skeleton({"solve_matrix"}, [&] { return solved(70); }, {90, 120});
}

TEST_CASE("bands and tall matrices") {
  const auto solved = [](Index width) {
    const Matrix<T> diagonals =
        drawn(2 * width + 1, 1500) + 9 * each_col(arange<Index>(2 * width + 1) == width);
    return solve(gbmat(Matrix<T>(diagonals), 1500, width, width), drawn(1500, 2));
  };
  check_skeleton({"SeparateDiagonals"}, [&] { return solved(1); }, {75, 90});
  check_skeleton({"EvenDiagonals"}, [&] { return solved(3); }, {120});
  check_skeleton({"tall::Reduction"}, [] { return solve(drawn(3000, 7), drawn(3000)); }, {75, 120});
}

// The public functions compute at once, and so have no plan to show.
TEST_CASE("decompositions") {
  using detail::Method;
  const Matrix<T> tall = drawn(3000, 5);
  CHECK(norm(qr(tall).Q() * eval(qr(tall).R()) - tall).value() < 1e-11);
  const auto members = [](Index n) { return randu<T>(9, n, n, Seed{9}); };
  const auto values = [&](Index n) {
    return detail::make_spectrum<Method::eigh, double>(members(n));
  };
  const auto sizes = [&](Index n) {
    return detail::make_spectrum<Method::svd, double>(members(n));
  };
  const auto triangles = [&](Index n) {
    return abs(detail::make_piece<Method::qr, detail::FactorPart::right, T>(members(n), {n, n}));
  };
  check_skeleton({"eigh_by_threads"}, [&] { return values(2); }, {75});
  check_skeleton({"eigh_by_teams"}, [&] { return values(5); }, {120});
  check_skeleton({"Spectrum::eigh"}, [&] { return values(35); }, {75, 90});
  check_skeleton({"LargeMembers"}, [&] { return values(113); }, {90});
  check_skeleton({"RoughVectors", "__cluster_dims__"}, [&] { return sizes(65); }, {90});
  check_skeleton({"svd_by_teams"}, [&] { return sizes(5); }, {75});
  check_skeleton({"Spectrum::svd"}, [&] { return sizes(35); }, {90});
  check_skeleton({"qr_by_teams"}, [&] { return triangles(5); }, {120});
  check_skeleton({"qr_of_member"}, [&] { return triangles(35); }, {90});
  check_skeleton({"lu_by_teams"}, [&] { return logdet(members(5)); }, {75});
  check_skeleton({"factorise_member"}, [&] { return logdet(members(35)); }, {90});
}

TEST_CASE("a convolution by transforms") {
  check_skeleton({"lazuli_mend_"}, [] { return conv(drawn(3000), drawn(500)); });
}

TEST_CASE("thin products") {
  check_skeleton({"lazuli_thin_"}, [] { return drawn(5000, 5).h() * drawn(5000, 7); });
  check_skeleton({"lazuli_thin_"}, [] { return drawn(5000, 5) * drawn(5, 7); });
}

TEST_CASE("batches") {
  const auto solved = [](Index n) {
    const Batch<T> A = randu<T>(50, n, n, Seed{9}) + 20 * eye();
    return solve(A, A.t() * A.h());
  };
  check_skeleton({"lazuli_members_"}, [&] { return solved(3); });
  check_skeleton({"solve_by_teams"}, [&] { return solved(9); }, {75, 120});
  check_skeleton({"solve_member"}, [&] { return solved(35); }, {90});
  check_skeleton({"lazuli_large_systems_"}, [&] { return solved(97); });
  check_skeleton({"solve_by_teams"}, [] { return inv(randu<T>(50, 7, 7, Seed{9}) + 9 * eye()); },
                 {90});
}

TEST_CASE("fused transforms") {
  check_skeleton({"lazuli_signal_"},
                 [] { return idft(dft(drawn(256, 5), per_col) % each_col(drawn(256)), per_col); });
}

#ifdef LAZULI_HAS_CUDA
TEST_CASE("products on the tensor cores") {
  if (default_device().is_gpu() && !has_product_kernel()) {
    return;
  }
  const auto integers = [](Index rows, Index cols) {
    return floor(3 * randu<float>(rows, cols, Seed{9})) - 1;
  };
  // The tiles of the first line are so small that they are computed again in float.
  const auto with_tiny_line = [&](Index lines, Index depth) -> Matrix<float> {
    return integers(lines, depth) %
           each_col(vstack(0x1p-140F * ones<float>(1), ones<float>(lines - 1)));
  };
  check_skeleton({"SmallTriangle"},
                 [&] {
                   const Matrix<float> L = integers(200, 200);
                   return solve(trimat(Matrix<float>(L), upper, unit_diag),
                                eval(trimat(L, upper, unit_diag) * integers(200, 1030)));
                 },
                 {90});
  check_skeleton({"cut_factors", "wide_floats"},
                 [&] { return abs(with_tiny_line(1403, 500) * integers(500, 1301)) + 1; }, {90});
  check_skeleton({"multiply_small"}, [&] { return abs(integers(70, 170) * integers(170, 50)) + 1; },
                 {90});
  check_skeleton({"multiply_narrow"},
                 [&] {
                   const Matrix<float> X = with_tiny_line(50, 300001);
                   return X * X.t();
                 },
                 {90});
  check_skeleton({"WideHalves"},
                 [&] {
                   const Matrix<float16> H = cast<float16>(integers(2040, 200));
                   const Matrix<float16> G = cast<float16>(integers(200, 2100));
                   return cast<float>(abs(H * G));
                 },
                 {90});
}
#endif

}  // TEST_SUITE("skeletons")
