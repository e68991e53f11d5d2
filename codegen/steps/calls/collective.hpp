// The call by which ranks exchange an array.
#pragma once

#include <lazuli/codegen/graph/exchange.hpp>
#include <lazuli/codegen/steps/calls/call.hpp>

namespace lazuli::detail {

// It works in place, on a tight array. One that is gathered is row-major.
struct Collective {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  Exchange exchange;
  ArrayRef array;

  // `elements` are the array's, or a copy of them on the host.
  void run_on(void* elements) const {
    const auto [rows, cols, count] = array.shape();
    if (exchange.kind == Exchange::Kind::sum) {
      const Index reals = is_complex(array.type) ? 2 : 1;
      exchange.group->sum(elements, rows * cols * reals, real_type(array.type));
    } else {
      exchange.group->gather(elements, cols * size_of(array.type), exchange.starts);
    }
  }

  [[nodiscard]] Accesses accesses() const { return {{array}, {}, exchange.has_own_part}; }
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] std::string provider(Target /*target*/) const {
    return exchange.kind == Exchange::Kind::sum ? "MPI_Allreduce" : "MPI_Allgatherv";
  }
};

}  // namespace lazuli::detail
