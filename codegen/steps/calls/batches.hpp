// The calls for batches. All members share an array whose count is 1 or whose batch stride is 0.
#pragma once

#include <lazuli/codegen/steps/calls/blas.hpp>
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

// What a member's outcome is added to, for the code of its failure.
constexpr Index code_before_outcomes(device::BatchMethod method) {
  return failure_code(method == device::BatchMethod::lu ? Method::triangular : Method::cholesky,
                      Cause::member_not_finite) -
         1;
}

// The members of a batch stay on chip up to so many rows and columns.
inline constexpr Index largest_fused_member = 16;

// Steps on small members, in one kernel. They work in buffers of shared memory, in which each
// member lies column by column.
struct FusedBatch {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  enum class Role : std::uint8_t { read, kept, written, counter };

  struct Buffer {
    Role role;
    ArrayRef array;
    Index pitch;  // 0 if all members share one matrix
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

  using Work = std::variant<Stage, Product, device::BatchMethod>;

  struct Step {
    Work work;
    Shape shape;  // of the result
    std::vector<View> inputs;
    View result;
  };

  Index count = 0;
  int members_per_block = 1;
  std::vector<Buffer> buffers = {};
  std::vector<Step> steps = {};
  Index total_flops = 0;

  [[nodiscard]] bool can_fail() const;
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const { return total_flops; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

}  // namespace lazuli::detail
