// A block factorises one matrix, tests its pivots and solves with it. The kernel is compiled for a
// multiple of 32, and serves every order up to that.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/factors/elimination.cuh>
#include <lazuli/codegen/skeletons/factors/right_sides.cuh>

namespace lazuli::detail::device {

// Where there are many right sides, several blocks each factorise the matrix and take some of them.
template <class T>
struct Systems {
  Stack<T*> a;
  Stack<T*> b;  // null for the identity
  Stack<T*> x;
  Index columns;
  int n;
  int blocks_each;

  [[nodiscard]] __device__ Index member() const { return blockIdx.x / blocks_each; }
  [[nodiscard]] __device__ int part() const { return static_cast<int>(blockIdx.x % blocks_each); }
};

template <class T, Factored How, int Order, int Warps>
class SystemOnChip {
 public:
  using R = RealOf<T>;
  static constexpr int warps = Warps;

  // It loads the matrix, with zeros for what is not finite.
  __device__ explicit SystemOnChip(const Systems<T>& systems) : of_(systems), n_(systems.n) {
    if (thread() == 0) {
      notes().non_finite = 0;
      notes().info = n_ + 1;
    }
    for_each([&](int i, int j) {
      start_copy(at(i, j), &of_.a(of_.member(), i, j), How == Factored::lu || i >= j);
    });
    finish_copies();
    for_each([&](int i, int j) {
      if (!is_finite(at(i, j))) {
        atomicAdd(&notes().non_finite, 1);
        at(i, j) = T{};
      }
    });
    __syncthreads();
    if (thread() < n_) {
      notes().diagonal[thread()] = at(thread(), thread());
      notes().scales[thread()] = 1;
      notes().rows[thread()] = thread();
    }
    __syncthreads();
  }

  // Returns whether it has scaled the rows.
  __device__ bool factorise() const {  // NOLINT(modernize-use-nodiscard): only LU's factors care
    const bool are_scaled =
        How == Factored::lu && find_row_scales(n_, at, notes().scales, BlockTeam{});
    Elimination<T, How, Order, warp_size, warps> matrix(
        n_, [](int i, int j) { return at(i, j) * scale_for(notes().scales[i]); });
    matrix.factorise([](int k, int position, T pivot) {
      if (lane() == 0) {
        notes().swaps[k] = position;
        if (How == Factored::cholesky && !(real(pivot) > 0)) {
          notes().info = min(notes().info, k + 1);
        }
      }
    });
    matrix.store(at);
    matrix.for_each_row([](int row, int position) { notes().rows[position] = row; });
    __syncthreads();
    return are_scaled;
  }

  [[nodiscard]] __device__ static Index non_finite() { return notes().non_finite; }
  // The order of the first leading block that is not definite, or 0.
  [[nodiscard]] __device__ int info() const { return notes().info > n_ ? 0 : notes().info; }

  // As PivotTest gives it. Without `depth`, the matrix that was loaded is Cholesky's factor.
  [[nodiscard]] __device__ Index dependent_column(const Index* depth) const {
    const PivotTest<T> test{How,
                            &at(0, 0),
                            pitch,
                            n_,
                            n_,
                            depth != nullptr ? notes().diagonal : nullptr,
                            depth != nullptr ? *depth : 0,
                            reinterpret_cast<R*>(&at(0, Order))};
    if (thread() < n_) {
      test.screen(thread(), Alone{});
    }
    __syncthreads();
    return test.dependent_column(BlockTeam{});
  }

  // Each warp takes so many columns at a time.
  template <int Cols>
  __device__ void solve() const {
    const Index k = of_.member();
    const auto given = [&](int position, Index j) {
      const int i = notes().rows[position];
      return (of_.b.first != nullptr ? of_.b(k, i, j) : Convert<T>::from(i == j)) *
             scale_for(notes().scales[i]);
    };
    for (Index first = first_column(Cols); first < of_.columns; first += column_step(Cols)) {
      RightSides<T, Order, warp_size, Cols> sides(n_, first, of_.columns, given);
      sides.template solve<How>(at);
      sides.for_each([&](T x, int i, Index j) { of_.x(k, i, j) = x; });
    }
  }

  __device__ void spoil() const {
    for (Index j = first_column(1); j < of_.columns; j += column_step(1)) {
      for (int i = lane(); i < n_; i += warp_size) {
        of_.x(of_.member(), i, j) = not_a_number<T>();
      }
    }
  }

  __device__ static T& at(int i, int j) { return shared_memory<T>()[i + j * pitch]; }
  // These three are of the row that ends up at a position.
  __device__ static int row_at(int position) { return notes().rows[position]; }
  __device__ static R scale_at(int position) { return notes().scales[row_at(position)]; }
  __device__ static int swap_at(int position) { return notes().swaps[position]; }

  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
#pragma unroll 2
    for (int j = warp(); j < n_; j += warps) {
      for (int i = lane(); i < n_; i += warp_size) {
        visit(i, j);
      }
    }
  }

 private:
  // Rows lie across the banks too. The room for the test of the pivots follows the matrix.
  static constexpr int pitch = Order + 1;

  struct Notes {
    T diagonal[Order];
    R scales[Order];
    int rows[Order];
    int swaps[Order];
    int non_finite;
    int info;
  };

  __device__ static Notes& notes() {
    __shared__ Notes all;
    return all;
  }

  [[nodiscard]] __device__ Index first_column(int cols) const {
    return Index{warp() * of_.blocks_each + of_.part()} * cols;
  }
  [[nodiscard]] __device__ Index column_step(int cols) const {
    return Index{warps * of_.blocks_each} * cols;
  }

  const Systems<T>& of_;
  int n_;
};

template <Factored How, int Order, int Warps, int Cols, class T>
__device__ void solve_matrix(const Systems<T>& systems, Index depth, const OwnCheck& check) {
  const SystemOnChip<T, How, Order, Warps> system(systems);
  system.factorise();
  const Index dependent = system.info() == 0 ? system.dependent_column(&depth) : 0;
  const Findings found{system.non_finite(), system.info(), dependent};
  if (OwnCheck::passes(found)) {
    system.template solve<Cols>();
    return;
  }
  if (blockIdx.x == 0 && thread() == 0) {
    check.report(found);
  }
  if (check.on_failure == OnFailure::spoil) {
    system.spoil();
  }
}

// What the vendor's factorisation and the kernels round it would leave.
template <class T>
struct MatrixFactors {
  Index* non_finite;
  int* info;
  Index* dependent;
  Index* swaps;  // these two are LU's
  RealOf<T>* row_scales;
};

template <Factored How, int Order, int Warps, class T>
__device__ void factorise_matrix(const Systems<T>& systems, Index depth,
                                 const MatrixFactors<T>& to) {
  const SystemOnChip<T, How, Order, Warps> system(systems);
  system.factorise();
  system.for_each([&](int i, int j) { systems.x(0, i, j) = system.at(i, j); });
  if (const int k = thread(); How == Factored::lu && k < systems.n) {
    to.swaps[k] = system.swap_at(k) + 1;
    to.row_scales[system.row_at(k)] = to.row_scales[systems.n + k] = system.scale_at(k);
  }
  const Index dependent = system.info() == 0 ? system.dependent_column(&depth) : 0;
  if (thread() == 0) {
    *to.non_finite = system.non_finite();
    *to.info = system.info();
    *to.dependent = dependent;
  }
}

template <BatchMethod Method, int Order, int Warps, int Cols, class T>
__device__ void solve_member(const Systems<T>& systems, Index code, const Failures& failures) {
  const SystemOnChip<T, factored_by(Method), Order, Warps> system(systems);
  if constexpr (Method != BatchMethod::substitute) {
    system.factorise();
  }
  Outcome outcome = system.info() != 0 ? Outcome::indefinite : Outcome::fine;
  if (system.non_finite() != 0) {
    outcome = Outcome::not_finite;
  } else if (Method != BatchMethod::cholesky && system.dependent_column(nullptr) != 0) {
    outcome = Outcome::singular;
  }
  if (outcome != Outcome::fine) {
    system.spoil();
  } else if constexpr (Method == BatchMethod::cholesky) {
    system.for_each([&](int i, int j) { systems.x(systems.member(), i, j) = system.at(i, j); });
  } else {
    system.template solve<Cols>();
  }
  // The factor of a member that has failed before is NaN, and so is its solution.
  if (thread() == 0 && (Method != BatchMethod::substitute || outcome != Outcome::not_finite)) {
    failures.report(systems.member(), code, outcome);
  }
  failures.finish();
}

template <int Order, int Warps, class T>
__device__ void factorise_member(const Systems<T>& systems, const Stack<Index*>& rows,
                                 const Stack<T*>& pivots, Index code, const Failures& failures) {
  const SystemOnChip<T, Factored::lu, Order, Warps> system(systems);
  const bool are_scaled = system.factorise();
  const Index k = systems.member();
  const bool is_fine = system.non_finite() == 0;
  if (are_scaled || !is_fine) {
    system.for_each([&](int i, int j) {
      T& element = system.at(i, j);
      element = is_fine ? unscaled_factor(element, i > j, system.scale_at(i), system.scale_at(j))
                        : not_a_number<T>();
    });
    __syncthreads();
  }
  system.for_each([&](int i, int j) { systems.x(k, i, j) = system.at(i, j); });
  if (const int i = thread(); i < systems.n) {
    rows(k, i, 0) = system.row_at(i);
    pivots(k, i, 0) = system.swap_at(i) == i ? system.at(i, i) : -system.at(i, i);
  }
  if (thread() == 0) {
    failures.report(k, code, is_fine ? Outcome::fine : Outcome::not_finite);
  }
  failures.finish();
}

}  // namespace lazuli::detail::device
