// CUB's sorts, which nvcc compiles. They are called as CUB is: first without a workspace, to learn
// its size.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace lazuli::detail::cuda_backend {

// One of the two results is null. Each line of it has the first `kept` of the sorted line.
template <class Key>
struct SortedLines {
  const Key* keys;
  Key* sorted;
  std::int64_t* positions;
  int length;
  int kept;
  std::int64_t lines;
  int bits;
};

cudaError_t sort_lines(const SortedLines<std::uint32_t>& job, void* workspace, std::size_t& bytes,
                       cudaStream_t stream);
cudaError_t sort_lines(const SortedLines<std::int64_t>& job, void* workspace, std::size_t& bytes,
                       cudaStream_t stream);

}  // namespace lazuli::detail::cuda_backend
