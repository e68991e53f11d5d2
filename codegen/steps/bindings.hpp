// Gives a plan's addresses and coefficients their values for one run.
#pragma once

#include <lazuli/codegen/steps/shared/csr.cuh>
#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// An array whose elements are somewhere else for a while.
struct Relocation {
  std::span<std::byte> from;
  std::byte* to;
};

struct Bindings {
  Job job;
  std::byte* temporaries;
  std::span<const Index> temporary_offsets;
  Index* failures = nullptr;  // the log that checks write
  std::byte* replays = nullptr;
  std::vector<Relocation> relocations = {};

  template <class T = void>
  [[nodiscard]] T* pointer(const Address& address) const {
    std::byte* const start = start_of(address);
    for (const auto& [from, to] : relocations) {
      if (address.home != BufferKind::temporary && std::less_equal{}(from.data(), start) &&
          std::less{}(start, from.data() + from.size())) {
        return reinterpret_cast<T*>(to + (start - from.data()) + address.offset);
      }
    }
    return reinterpret_cast<T*>(start + address.offset);
  }

  template <class T = void>
  [[nodiscard]] T* pointer(const ArrayRef& array) const {
    return pointer<T>(array.address);
  }

  [[nodiscard]] const SparseMatrix& sparse(const SparseRows& rows) const {
    return argument_at<const SparseOperand*>(job, rows.matrix)->matrix->share(rows.share);
  }

  [[nodiscard]] device::CsrPattern pattern(const SparseRows& rows) const {
    const CsrArrays& arrays = sparse(rows).arrays(rows.order);
    return {ints_of(arrays.starts), ints_of(arrays.cols)};
  }

  template <Element T>
  [[nodiscard]] T value(const Coefficient& coefficient) const {
    return narrow<T>(coefficient.value(job));
  }

 private:
  static std::byte* start_of(const Argument& operand, SparseArray part) {
    const auto* region = std::get_if<const Region*>(&operand);
    return region != nullptr ? (*region)->local_first()
                             : std::get<const SparseOperand*>(operand)
                                   ->matrix->share(part.share)
                                   .array(part)
                                   .first();
  }

  [[nodiscard]] std::byte* start_of(const Address& address) const {
    switch (address.home) {
      case BufferKind::destination:
        return job[address.slot.assignment].destination->local_first();
      case BufferKind::operand:
        return start_of(job[address.slot.assignment].formula.arguments[address.slot.index],
                        address.sparse);
      case BufferKind::replays:
        return replays;
      case BufferKind::counter:  // which has no memory, so nothing asks
      case BufferKind::temporary:
        break;
    }
    return temporaries + temporary_offsets[address.slot.index];
  }
};

}  // namespace lazuli::detail
