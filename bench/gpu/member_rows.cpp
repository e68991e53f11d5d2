// Solves and decompositions of batches, beside the vendor's batched routines.
#include "vendor_batch.hpp"

#include <future>
#include <numeric>

namespace bench {
namespace {

using namespace lazuli;

enum class Job : std::uint8_t { solve, inv, lu, det, chol, qr, eigh, svd };
constexpr std::array job_names{"solve", "inv", "lu", "det", "chol", "qr", "eigh", "svd"};
constexpr std::array type_names{"float", "double", "complex float", "complex double"};

// All the elements, so that sizes share the kernels that make and check them.
template <class E>
VectorView<E> flat(Batch<E>& batch) {
  return vector_view(batch.data(), batch.size());
}

template <class E>
class Problem {
 public:
  Problem(Job job, Index n, Index count) : job_(job), A_(count, n, n), B_(count, n, 1) {
    flat(A_) = random_vector<E>(A_.size());
    flat(B_) = random_vector<E>(B_.size());
    const auto in_member = mod(arange<Index>(A_.size()), n * n);
    if (job == Job::chol) {
      flat(A_) = where(mod(in_member, n + 1) == 0, 2 * n, flat(A_));
    } else if (job <= Job::det) {  // a strong element in each row, so that none is singular
      flat(A_) += 2 * n * (mod(in_member, n + 1) == (n > 1 ? 1 : 0) || in_member == n * n - n);
    }
  }

  void ours() {
    switch (job_) {
      case Job::solve:
        X_ = solve(A_, B_);
        break;
      case Job::inv:
        X_ = inv(A_);
        break;
      case Job::lu:
        lu_ = lu(A_);
        break;
      case Job::det:
        logs_ = logdet(A_);
        break;
      case Job::chol:
        cholesky_ = chol(A_);
        break;
      case Job::qr:
        qr_ = qr(A_);
        break;
      case Job::eigh:
        values_ = eigh(A_).values;
        break;
      case Job::svd:
        values_ = svd(A_).s;
        break;
    }
  }

  [[nodiscard]] Row measure(const GpuBench& gpu, const std::string& target) {
    VendorBatch<E> vendor(gpu.blas(), A_);
    const std::array<Work, job_names.size()> theirs{
        [&] { vendor.solve(A_, B_); }, [&] { vendor.inv(A_); },  [&] { vendor.lu(A_); },
        [&] { vendor.lu(A_); },        [&] { vendor.chol(A_); }, [&] { vendor.qr(A_); },
        [&] { vendor.eigh(A_); },      [&] { vendor.svd(A_); }};
    const auto k = static_cast<std::size_t>(job_);
    const std::array<Index, job_names.size()> moved{A_.size() + 2 * B_.size(), 2 * A_.size()};
    // The members are checked on the device either way. This only spares each run a wait.
    const Scope scope{Checks::deferred};
    return gpu.measure({text('`', job_names[k], "`, ", A_.count(), " of ", A_.rows(), "×",
                             A_.rows(), ", ", type_names[place_of<E>]),
                        [&] { ours(); }, "the vendor", theirs[k],
                        [&] { return agrees_with(vendor); },
                        static_cast<double>(moved[k] * sizeof(E)), target, Rounds::few});
  }

 private:
  bool agrees_with(VendorBatch<E>& vendor) {
    const Index last = A_.count() - 1;
    const auto theirs = vendor.a[last].diag();
    switch (job_) {
      case Job::solve:
        return agree(flat(X_), flat(vendor.x));
      case Job::inv:
        return agree(flat(X_), flat(vendor.u));
      case Job::lu:
        return agree(eval(lu_.U())[last].diag(), theirs);
      case Job::det:
        return std::abs(logs_.at(last) / sum(log(abs(theirs))).value() - 1) < 1e-4;
      case Job::chol:
        return agree(cholesky_.L()[last].diag(), theirs);
      case Job::qr:
        return agree(abs(qr_.R()[last].diag()), abs(theirs), 1000);
      case Job::eigh:
        return agree(flat(values_), flat(vendor.values), 1000);
      case Job::svd:
        break;
    }
    // Beyond order 32, the vendor finds the squares of the singular values.
    return agree(pow(flat(values_), 2), pow(flat(vendor.values), 2), 1000);
  }

  Job job_;
  Batch<E> A_;
  Batch<E> B_;
  Batch<E> X_;
  Batch<detail::Real<E>> values_;
  Vector<detail::Real<E>> logs_;
  BatchLu<E> lu_;
  BatchCholesky<E> cholesky_;
  BatchQr<E> qr_;
};

template <class E>
std::vector<Row> rows_of(const GpuBench& gpu, Job job, const std::vector<Index>& orders,
                         Index elements, const std::string& target = {}) {
  // Most orders have a kernel of their own, and threads compile those together.
  std::vector<std::future<void>> compiled;
  compiled.reserve(orders.size());
  for (const Index n : orders) {
    compiled.push_back(std::async(std::launch::async, [=] {
      const Scope scope{Device::gpu()};
      Problem<E>(job, n, 2000).ours();
    }));
  }
  std::ranges::for_each(compiled, &std::future<void>::get);
  std::vector<Row> rows;
  for (const Index n : orders) {
    const Index most = job < Job::eigh ? 1 << 24 : 1 << 14;  // eigh has a huge workspace
    rows.push_back(Problem<E>(job, n, std::min(elements / (n * n), most)).measure(gpu, target));
  }
  return rows;
}

std::vector<Index> orders_from(Index first, Index last) {
  std::vector<Index> orders(last + 1 - first);
  std::iota(orders.begin(), orders.end(), first);
  return orders;
}

void print_all(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    print(row);
  }
}

double ratio_of(const Row& row) { return row.micros / row.baseline_micros.value(); }

template <class E>
void solve_rows(const GpuBench& gpu) {
  for (const Job job : {Job::solve, Job::inv}) {
    const Index elements = (1 << 28) / sizeof(E);
    const auto small = rows_of<E>(gpu, job, orders_from(1, 16), elements, "of copy ≥ 0.5");
    print_all(
        {std::ranges::max(small, {}, &Row::of_copy), std::ranges::min(small, {}, &Row::of_copy)});
    const auto large = rows_of<E>(gpu, job, orders_from(17, 32), elements / 2, "ratio ≤ 0.33");
    print_all({std::ranges::min(large, {}, ratio_of), std::ranges::max(large, {}, ratio_of)});
  }
}

void small_eigh_row(const GpuBench& gpu, Index n, const char* target) {
  Batch<float> A((1 << 26) / (n * n), n, n);
  flat(A) = random_vector<float>(A.size());
  BatchEigh<float> found;
  const auto is_right = [&] {
    const Index last = A.count() - 1;
    return agree(symmat(A[last], lower) * found.vectors[last],
                 found.vectors[last] * diagmat(found.values[last].col(0)));
  };
  const Scope scope{Checks::deferred};
  gpu.time({text("`eigh`, ", A.count(), " of ", n, "×", n, ", float"), [&] { found = eigh(A); },
            is_right, 4.0 * static_cast<double>(A.count() * (2 * n * n + n)), target});
}

template <class E>
void worst_rows(const GpuBench& gpu) {
  for (std::size_t k = 0; k < job_names.size(); ++k) {
    const auto job = static_cast<Job>(k);
    const auto rows = rows_of<E>(gpu, job, {1, 2, 3, 5, 8, 9, 13, 16, 17, 25, 32, 33, 48, 64},
                                 job < Job::eigh ? 1 << 23 : 1 << 20, "ratio ≤ 1.05");
    print(std::ranges::max(rows, {}, ratio_of));
  }
}

}  // namespace

void run_member_rows() {
  const GpuBench gpu;
  print_heading("Solves of members, at their best and worst orders");
  solve_rows<float>(gpu);
  solve_rows<double>(gpu);
  print_heading("Spectra of members");
  small_eigh_row(gpu, 3, "of copy ≥ 0.55");
  small_eigh_row(gpu, 8, "of copy ≥ 0.15");
  print_all(rows_of<float>(gpu, Job::eigh, {16, 32}, 1 << 24, "ratio ≤ 0.25"));
  print_all(rows_of<float>(gpu, Job::svd, {3, 8}, 1 << 21, "ratio ≤ 0.1"));
  print_all(rows_of<float>(gpu, Job::svd, {16, 32}, 1 << 23, "ratio ≤ 0.33"));
  print_heading("Each batched routine at its worst order");
  worst_rows<float>(gpu);
  worst_rows<double>(gpu);
  worst_rows<std::complex<float>>(gpu);
  worst_rows<std::complex<double>>(gpu);
}

}  // namespace bench
