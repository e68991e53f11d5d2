// The call that does many steps on small matrices in one kernel.
#pragma once

#include <lazuli/codegen/steps/calls/loop.hpp>
#include <lazuli/codegen/steps/calls/solver.hpp>

#include <variant>

namespace lazuli::detail {

// c = alpha*a*b + beta*c
struct SmallProduct {
  Coefficient alpha;
  ArrayRef a;
  ArrayRef b;
  Coefficient beta;
  ArrayRef c;
  std::optional<Symmetry> symmetry = {};  // by which the lower triangle is mirrored

  [[nodiscard]] Accesses accesses() const { return {{c}, {a, b}, !beta.is_zero()}; }
};

// One block does the steps in turn, on copies of their arrays in shared memory.
struct SmallKernel {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  using Work = std::variant<LoopKernel, SmallProduct, Factorise, TestPivots, Trsm, Getrs, Check>;

  // The arrays that start at one address, and the range of their elements from there.
  struct Buffer {
    std::vector<ArrayRef> arrays;
    Index first = 0;
    Index end = 0;
    std::optional<Index> place = {};  // in bytes of shared memory; else it is used where it lies
    bool is_loaded = false;           // some element is read before it is written

    [[nodiscard]] ElementType type() const { return arrays.front().type; }
    [[nodiscard]] bool holds(const ArrayRef& array) const;
  };

  std::vector<Work> works = {};
  std::vector<Buffer> buffers = {};
  std::vector<ArrayRef> inputs = {};
  std::vector<ArrayRef> written_in_place = {};
  std::vector<ArrayRef> stored_at_the_end = {};
  Index shared_bytes = 0;
  Index total_flops = 0;

  [[nodiscard]] std::size_t buffer_of(const ArrayRef& array) const;
  [[nodiscard]] bool can_fail() const;
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const { return total_flops; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

}  // namespace lazuli::detail
