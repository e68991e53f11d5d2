// The calls for batches. All members share an array whose count is 1 or whose batch stride is 0.
#pragma once

#include <lazuli/codegen/steps/calls/solver.hpp>
#include <lazuli/codegen/steps/shared/small_solves.cuh>
#include <lazuli/core/failure.hpp>

#include <variant>

namespace lazuli::detail {

inline Index member_stride(const ArrayRef& ref) {
  return ref.shape().count > 1 ? ref.strided.batch_stride : 0;
}

// The elements as they are stored, or those of a counter, between any strides.
struct BatchCopy {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  ArrayRef from;
  ArrayRef to;

  [[nodiscard]] Accesses accesses() const { return {{to}, {from}}; }
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// C = A*B, where BLAS can address each member.
struct BatchGemm {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ArrayRef a;
  ArrayRef b;
  ArrayRef c;
  Precision precision;

  [[nodiscard]] Accesses accesses() const { return {{c}, {a, b}}; }
  [[nodiscard]] Index flops() const {
    return multiply_adds(c.type, c.shape().size() * a.shape().cols);
  }
  [[nodiscard]] std::string provider(Target target) const;
};

// X is tight, and the others have its type and any strides. A member that fails becomes NaN, and
// the first such is logged.
struct BatchSolve {
  static constexpr OnGpu on_gpu = OnGpu::both;

  device::BatchMethod method;
  ArrayRef a;
  std::optional<ArrayRef> b;  // else the identity
  ArrayRef x;
  // Only for the vendor's routines.
  std::optional<ArrayRef> factors = {};
  std::optional<ArrayRef> lists = {};    // of pointers, infos and pivots
  std::optional<ArrayRef> scratch = {};  // for the test of the pivots

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] std::string provider(Target target) const;
};

// LU, QR, or the search for a spectrum. A has any strides, and for an SVD is not wide. Failures are
// as for BatchSolve.
struct BatchFactorise {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  Method method;
  ArrayRef a;
  // They are tight. LU gives its factors, the row of A that each of their rows comes from, and the
  // pivots with the signs of their exchanges. The others give Q and R; the vectors and the values;
  // and U, the values and V.
  std::vector<ArrayRef> results;
  std::optional<ArrayRef> room = {};   // for Jacobi's method in a GPU's memory
  std::optional<Factorise> each = {};  // which the CPU runs on a copy of each member
  // Orthonormal vectors from which Jacobi's method starts.
  std::optional<ArrayRef> start = {};
  std::optional<ArrayRef> a_times_start = {};

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const {
    return a.shape().count * std::llround(flops_of(method, a.type, a.shape()));
  }
  [[nodiscard]] std::string provider(Target target) const {
    return each ? each->provider(target) : own_name(target);
  }
};

// Orthonormal vectors that are near the eigenvectors of Hermitian members. It cannot fail.
struct EstimateVectors {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  // The order that the kernel works with.
  static constexpr Index padded(Index order) { return device::divide_up(order, 8) * 8; }

  ArrayRef lower;                 // only that triangle is read
  std::optional<ArrayRef> whole;  // it gets both triangles
  ArrayRef vectors;
  ArrayRef reflectors;  // these two are of the padded order
  ArrayRef room;

  [[nodiscard]] Accesses accesses() const {
    return {those_present({vectors, whole, reflectors, room}), {lower}};
  }
  // The step that finishes the vectors counts for both.
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// The kernel before the vendor's factorisation of a batch, or the one after it. Together they do
// the work of a BatchFactorise, except that an SVD leaves the adjoint of V.
struct AroundVendor {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  enum class Phase : std::uint8_t { before, after };

  Phase phase;
  BatchFactorise whole;
  Factorise vendor;
  ArrayRef scales;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// What a member's outcome is added to, for the code of its failure.
constexpr Index code_before_outcomes(Method method) {
  return failure_code(method, Cause::member_not_finite) - 1;
}
constexpr Index code_before_outcomes(device::BatchMethod method) {
  return code_before_outcomes(method == device::BatchMethod::lu ? Method::triangular
                                                                : Method::cholesky);
}

// The members of a batch stay on chip up to so many rows and columns, and up to the second number
// in a statement that factorises such members.
inline constexpr Index largest_fused_member = 16;
inline constexpr Index largest_factorised_member = 32;

// Whether one thread has the registers to factorise a member. Else a team of lanes does.
constexpr bool fits_a_thread(ElementType type, Index order) {
  return size_of(type) * order * order <= 320;
}

// LU exchanges rows, which a team need not, so it pays sooner there.
constexpr bool fits_a_thread(device::BatchMethod method, ElementType type, Index order) {
  return method == device::BatchMethod::lu ? size_of(type) * order * order <= 144
                                           : fits_a_thread(type, order);
}

// Steps on small members, in one kernel. They work in buffers of shared memory, in which each
// member lies column by column.
struct FusedBatch {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  enum class Role : std::uint8_t { read, kept, written, counter };

  struct Buffer {
    Role role;
    ArrayRef array;
    Index pitch;                              // 0 if all members share one matrix
    std::optional<std::size_t> lies_in = {};  // an earlier buffer, whose memory it takes over
  };

  struct View {
    std::size_t buffer;
    Index offset;
    Index row_stride;
    Index col_stride;
    bool conjugated = false;
  };

  struct Product {
    Index depth;
  };

  using Work = std::variant<Stage, Product, device::BatchMethod, Method>;

  struct Step {
    Work work;
    Shape shape;  // of the result, or of the matrix that is decomposed
    std::vector<View> inputs;
    std::vector<View> results;  // followed by what the step needs to work in
  };

  // As in skeletons/batch/members.cuh.
  enum class WorkUnit : std::uint8_t { element, member };

  static constexpr int most_threads = 128;

  Index count = 0;
  WorkUnit work_unit = WorkUnit::element;
  int members_per_block = 1;
  int threads = most_threads;
  std::vector<Buffer> buffers = {};
  std::vector<Step> steps = {};
  Index total_flops = 0;

  [[nodiscard]] bool is_in_registers(const Buffer& buffer) const {
    return work_unit == WorkUnit::member && buffer.role == Role::kept;
  }
  [[nodiscard]] bool can_fail() const;
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const { return total_flops; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

}  // namespace lazuli::detail
