// Huge products and tables of distances that are only reduced.
#include "gpu_bench.hpp"

namespace bench {
namespace {

using namespace lazuli;

constexpr const char* by_vendor = "cuBLAS and passes";

// The usual way to get distances from a vendor's product. It loses digits far from the origin.
template <class E>
auto expanded_sqdist(const Matrix<E>& X, const Matrix<E>& Y) {
  return -2 * X * Y.t() + each_col(sum(pow(X, 2), per_row)) + each_row(sum(pow(Y, 2), per_row));
}

Work with_vendor(Work work) {
  return [work = std::move(work)] {
    const Scope scope{Kernels::vendor};
    work();
  };
}

auto causal(Index n) { return each_col(arange<Index>(n)) >= each_row(arange<Index>(n)); }

// The baseline stores its product, in blocks if that is huge.
void pair_row(const GpuBench& gpu, const std::string& work, const Expression auto& formula,
              const Expression auto& by_product, const char* target) {
  auto ours = eval(formula);
  auto theirs = ours;
  const double roundings = sizeof(typename decltype(ours)::value_type) == 2 ? 3e4 : 1000;
  gpu.compare({work, [&] { ours = formula; }, by_vendor, with_vendor([&] { theirs = by_product; }),
               [&] {
                 return all_of(norm(cast<float>(ours) - cast<float>(theirs)) <
                               roundings * 0x1p-23 * norm(cast<float>(theirs)))
                     .value();
               },
               0, target});
}

// Two centres may be equally near to within rounding, so it is the distances that are checked.
template <class E>
void nearest_row(const GpuBench& gpu, const std::string& work, const Matrix<E>& X,
                 const Matrix<E>& centres, const char* target) {
  Vector<Index> ours;
  Vector<Index> theirs;
  const auto is_right = [&] {
    constexpr Index some = 4096;
    const Matrix<double> points = cast<double>(X.block(0, 0, some, X.cols()));
    const Matrix<double> chosen = cast<double>(centres.rows(ours.segment(0, some)));
    return agree(sum(pow(points - chosen, 2), per_row),
                 min(sqdist(points, cast<double>(centres)), per_row), 0x1p29);
  };
  gpu.compare({work, [&] { ours = argmin(sqdist(X, centres), per_row); }, by_vendor,
               with_vendor([&] { theirs = argmin(expanded_sqdist(X, centres), per_row); }),
               is_right, 0, target});
}

void k_means_rows(const GpuBench& gpu) {
  constexpr Index k = 256;
  const Matrix<float> X = randn<float>(1 << 20, 32);
  const Matrix<float> centres = randn<float>(k, X.cols());
  nearest_row(gpu, "the nearest of 256 centres, 2²⁰ × 32", X, centres, "520 µs");
  nearest_row<float>(gpu, "the nearest of 256 centres, each point close to its own",
                     centres.rows(randi(0, k, X.rows())) + X / 20, centres, "");

  Vector<Index> labels(X.rows());
  Matrix<float> moved(k, X.cols());
  const Graph step = capture([&] {
    labels = argmin(sqdist(X, centres), per_row);
    moved = sum_by(X, labels, k) / each_col(max(bincount(labels, k), 1));
  });
  gpu.time(
      {"a whole step of k-means, 2²⁰ × 32", step,
       [&] { return agree(moved.t() * cast<float>(bincount(labels, k)), sum(X, per_col), 1e4); }, 0,
       "750 µs"});
  nearest_row<float16>(gpu, "the nearest of 4096 centres, float16, 2²⁰ × 128",
                       randn<float16>(1 << 20, 128), randn<float16>(4096, 128), "3200 µs");
}

void kernel_row(const GpuBench& gpu, Index points, Index depth, const char* target) {
  const Matrix<float> X = randn<float>(points, depth) / std::sqrt(depth);
  const Vector<float> v = random_vector<float>(points);
  pair_row(gpu, text("`exp(-sqdist(X, X))*v`, ", points, " × ", depth), exp(-sqdist(X, X)) * v,
           exp(-expanded_sqdist(X, X)) * v, target);
}

void neighbours_row(const GpuBench& gpu) {
  constexpr Index k = 10;
  const Matrix<float> X = randn<float>(4096, 128);
  const Matrix<float> Y = randn<float>(1 << 20, X.cols());
  TopK<float, Rank::matrix> best{Matrix<float>(X.rows(), k), Matrix<Index>(X.rows(), k)};
  const Graph search = capture([&] { best = topk(sqdist(X, Y), k, per_row, ascending); });
  const auto is_right = [&] {
    const Matrix<float> D = sqdist(X.block(0, 0, 16, X.cols()), Y);
    return agree(best.values.block(0, 0, 16, k), topk(D, k, per_row, ascending).values);
  };
  const Matrix<float> A = random_matrix(8192, 8192);
  const Matrix<float> B = random_matrix(8192, 8192);
  Matrix<float> C;
  gpu.compare({"the 10 nearest of 2²⁰ × 128 to each of 4096", search,
               "our `A*B` of as many operations", [&] { C = A * B; }, is_right, 0, "ratio ≤ 1.5"});
}

void factorisation_rows(const GpuBench& gpu) {
  const Matrix<float> V = randu<float>(20000, 10000);
  Matrix<float> W = randu<float>(V.rows(), 32);
  Matrix<float> H = randu<float>(32, V.cols());
  pair_row(gpu, "`norm(V - W*H)`, 20,000 × 10,000, rank 32", norm(V - W * H), norm(V - W * H),
           "500 µs");
  const auto step = [&V](Matrix<float>& left, Matrix<float>& right) {
    right = right % (left.t() * (V / (left * right))) / each_col(sum(left, per_col));
    left = left % ((V / (left * right)) * right.t()) / each_row(sum(right, per_row));
  };
  Matrix<float> their_W = W;
  Matrix<float> their_H = H;
  gpu.compare({"a step of NMF with KL loss on the same", [&] { step(W, H); }, by_vendor,
               with_vendor([&] { step(their_W, their_H); }),
               [&] { return agree(W, their_W) && agree(H, their_H); }, 0, "1800 µs"});
}

template <class E>
void attention_rows(const GpuBench& gpu, const char* type, Index heads,
                    std::array<const char*, 2> targets) {
  constexpr Index n = 8192;
  constexpr Index depth = 128;
  std::vector factors(3, Batch<E>(heads, n, depth, row_major));
  for (Batch<E>& factor : factors) {
    factor = randn<E>(heads, n, depth);
  }
  const auto S = factors[0] * factors[1].t() / std::sqrt(depth);
  const auto whole = softmax(S, per_row) * factors[2];
  const auto masked = softmax(where(causal(n), S, -INFINITY), per_row) * factors[2];
  const std::string work = text("attention, ", type, ", ", heads, " heads of 8192 × 128");
  pair_row(gpu, work, whole, whole, targets[0]);
  pair_row(gpu, "causal " + work, masked, masked, targets[1]);
}

// Row t*sequences + s is token t of sequence s, so one stride leads from any head to the next.
void transformer_row(const GpuBench& gpu) {
  constexpr Index sequences = 8;
  constexpr Index tokens = 2048;
  constexpr Index width = 1024;
  constexpr Index depth = 64;
  const auto by_rows = [](Index cols) {
    return Matrix<float16>(sequences * tokens, cols, row_major);
  };
  const auto layer = [](Index from, Index to) {
    return [W = eval(randn<float16>(from, to) / std::sqrt(from)), b = random_vector<float16>(to)](
               const Matrix<float16>& X) { return X * W + each_row(b); };
  };
  const auto normalised = [](const Matrix<float16>& X) {
    return (X - each_col(mean(X, per_row))) / each_col(sqrt(var(X, per_row, Ddof{0}) + 1e-5));
  };
  const auto heads_of = [&](Matrix<float16>& M, Index part) {
    return batch_view(M.data() + part * depth, sequences * width / depth, tokens, depth, row_major,
                      sequences * M.cols(), M.cols() / width * depth);
  };
  const std::array layers{layer(width, 3 * width), layer(width, width), layer(width, 4 * width),
                          layer(4 * width, width)};
  Matrix<float16> X = by_rows(width);
  X = randn<float16>(X.rows(), width);
  Matrix<float16> normal = by_rows(width);
  Matrix<float16> QKV = by_rows(3 * width);
  Matrix<float16> mixed = by_rows(width);
  Matrix<float16> hidden = by_rows(4 * width);
  const auto block = [&](Matrix<float16>& Y) {
    normal = normalised(X);
    QKV = layers[0](normal);
    const auto S = heads_of(QKV, 0) * heads_of(QKV, 1).t() / std::sqrt(depth);
    heads_of(mixed, 0) = softmax(where(causal(tokens), S, -INFINITY), per_row) * heads_of(QKV, 2);
    Y = X + layers[1](mixed);
    normal = normalised(Y);
    hidden = gelu(layers[2](normal));
    Y += layers[3](hidden);
  };
  Matrix<float16> ours = by_rows(width);
  Matrix<float16> theirs = by_rows(width);
  gpu.compare({"a causal transformer block, float16, 8 × 2048 × 1024, 16 heads",
               capture([&] { block(ours); }), by_vendor, with_vendor([&] { block(theirs); }),
               [&] { return agree(cast<float>(ours), cast<float>(theirs), 3e4); }, 0, "1200 µs"});
}

}  // namespace

void run_pair_rows() {
  const GpuBench gpu;
  print_heading("Products that are only reduced");
  k_means_rows(gpu);
  kernel_row(gpu, 200000, 8, "45 ms");
  kernel_row(gpu, 32768, 64, "2200 µs");
  neighbours_row(gpu);
  factorisation_rows(gpu);
  attention_rows<float16>(gpu, "float16", 32, {"2200 µs", "1320 µs"});
  attention_rows<float>(gpu, "float", 8, {"5000 µs", ""});
  transformer_row(gpu);
}

}  // namespace bench
