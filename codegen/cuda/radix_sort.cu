// CUB sorts short lines on chip, many long ones by a block each, and a few with the whole GPU.
#include <lazuli/codegen/cuda/radix_sort.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/block/block_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/warp/warp_merge_sort.cuh>

#include <algorithm>
#include <limits>

namespace lazuli::detail::cuda_backend {
namespace {

using Index = std::int64_t;

constexpr int block_threads = 256;
constexpr int items = 8;  // of a thread

template <class Key>
struct alignas(8) Entry {
  int position;
  Key key;
};

struct IsBefore {
  __device__ bool operator()(Entry<Index> a, Entry<Index> b) const {
    return a.key < b.key || (a.key == b.key && a.position < b.position);
  }
  // A word and its position are one number.
  __device__ bool operator()(Entry<std::uint32_t> a, Entry<std::uint32_t> b) const {
    const auto joined = [](Entry<std::uint32_t> entry) {
      return std::uint64_t{entry.key} << 32 | static_cast<std::uint32_t>(entry.position);
    };
    return joined(a) < joined(b);
  }
};

template <class Key, int Team>
using Sorter = std::conditional_t<Team <= 32, cub::WarpMergeSort<Entry<Key>, items, Team>,
                                  cub::BlockMergeSort<Entry<Key>, Team, items>>;

// NOLINTBEGIN(modernize-avoid-c-arrays): CUB takes them
// A team of threads has a line. What lies past its end is the highest key, and so sorts last.
template <class Key, int Team, int Teams>
__global__ void __launch_bounds__(Team* Teams) sort_on_chip(SortedLines<Key> job, Key highest) {
  __shared__ typename Sorter<Key, Team>::TempStorage storage[Teams];
  const int member = static_cast<int>(threadIdx.x % Team);
  const Index line = Index{blockIdx.x} * Teams + threadIdx.x / Team;
  if (line >= job.lines) {
    return;
  }
  Entry<Key> entries[items];
#pragma unroll
  for (int k = 0; k < items; ++k) {
    const int i = k * Team + member;
    entries[k] = {i, i < job.length ? job.keys[line * job.length + i] : highest};
  }
  Sorter<Key, Team>(storage[threadIdx.x / Team]).Sort(entries, IsBefore{});
#pragma unroll
  for (int k = 0; k < items; ++k) {
    if (const int i = member * items + k; i < job.kept && job.sorted != nullptr) {
      job.sorted[line * job.kept + i] = entries[k].key;
    } else if (i < job.kept) {
      job.positions[line * job.kept + i] = entries[k].position;
    }
  }
}
// NOLINTEND(modernize-avoid-c-arrays)

template <int Team, class Key>
cudaError_t launch_on_chip(const SortedLines<Key>& job, cudaStream_t stream) {
  constexpr int teams = Team <= 32 ? 128 / Team : 1;
  const auto blocks = static_cast<unsigned>((job.lines + teams - 1) / teams);
  sort_on_chip<Key, Team, teams>
      <<<blocks, Team * teams, 0, stream>>>(job, std::numeric_limits<Key>::max());
  return cudaGetLastError();
}

__global__ void number_rows(int* positions, unsigned size, unsigned length) {
  const unsigned first = blockIdx.x * block_threads * items + threadIdx.x;
#pragma unroll
  for (unsigned k = 0; k < items; ++k) {
    if (const unsigned e = first + k * block_threads; e < size) {
      positions[e] = static_cast<int>(e % length);
    }
  }
}

__global__ void widen_rows(const int* __restrict__ from, Index* __restrict__ to, unsigned size,
                           unsigned kept, unsigned length) {
  const unsigned first = blockIdx.x * block_threads * items + threadIdx.x;
#pragma unroll
  for (unsigned k = 0; k < items; ++k) {
    if (const unsigned e = first + k * block_threads; e < size) {
      to[e] = from[e / kept * length + e % kept];
    }
  }
}

unsigned blocks_for(unsigned size) { return (size - 1) / (block_threads * items) + 1; }

struct StartOfLine {
  int length;

  __host__ __device__ int operator()(int line) const { return line * length; }
};

// Sorts a few lines at a time, whose elements CUB can count in an int.
template <class Key>
class LongLines {
 public:
  LongLines(const SortedLines<Key>& job, cudaStream_t stream) : job_(job), stream_(stream) {}

  cudaError_t run(void* workspace, std::size_t& bytes) const {
    const bool has_pairs = together_ > 1 || job_.positions != nullptr;
    const std::size_t room =
        has_pairs ? (static_cast<std::size_t>(together_) * job_.length + 63) / 64 * 64 : 0;
    const std::size_t own_bytes = room * (sizeof(Key) + 2 * sizeof(int));
    if (workspace == nullptr) {
      const cudaError_t status =
          sort(nullptr, nullptr, nullptr, nullptr, together_, nullptr, bytes);
      bytes += own_bytes;
      return status;
    }
    auto* const keys = static_cast<Key*>(workspace);
    auto* const given = reinterpret_cast<int*>(keys + room);
    int* const found = given + room;
    std::size_t cub_bytes = bytes - own_bytes;
    if (job_.positions != nullptr) {
      const auto size = static_cast<unsigned>(together_ * job_.length);
      number_rows<<<blocks_for(size), block_threads, 0, stream_>>>(given, size, job_.length);
    }
    cudaError_t status = cudaGetLastError();
    for (Index line = 0; line < job_.lines && status == cudaSuccess; line += together_) {
      const auto lines = static_cast<int>(std::min<Index>(together_, job_.lines - line));
      status = sort(job_.keys + line * job_.length,
                    job_.sorted != nullptr ? job_.sorted + line * job_.length : keys, given, found,
                    lines, found + room, cub_bytes);
      if (status == cudaSuccess && job_.positions != nullptr) {
        const auto size = static_cast<unsigned>(lines * job_.kept);
        widen_rows<<<blocks_for(size), block_threads, 0, stream_>>>(
            found, job_.positions + line * job_.kept, size, job_.kept, job_.length);
        status = cudaGetLastError();
      }
    }
    return status;
  }

 private:
  // The times are in microseconds, on an H100. A block for each line cannot fill the GPU with a
  // few.
  [[nodiscard]] int lines_together() const {
    const auto lines = static_cast<int>(
        std::min<Index>(job_.lines, std::numeric_limits<int>::max() / job_.length));
    const double by_blocks = job_.length * std::max(7.4e-3, lines * 5.4e-5);
    const double one_by_one = lines * (55 + job_.length * 2.8e-5);
    return by_blocks < one_by_one ? lines : 1;
  }

  cudaError_t sort(const Key* from, Key* to, const int* given, int* found, int lines,
                   void* workspace, std::size_t& bytes) const {
    if (together_ > 1) {
      const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                          StartOfLine{job_.length});
      return cub::DeviceSegmentedRadixSort::SortPairs(workspace, bytes, from, to, given, found,
                                                      lines * job_.length, lines, starts,
                                                      starts + 1, 0, job_.bits, stream_);
    }
    return job_.positions != nullptr
               ? cub::DeviceRadixSort::SortPairs(workspace, bytes, from, to, given, found,
                                                 job_.length, 0, job_.bits, stream_)
               : cub::DeviceRadixSort::SortKeys(workspace, bytes, from, to, job_.length, 0,
                                                job_.bits, stream_);
  }

  const SortedLines<Key>& job_;
  cudaStream_t stream_;
  int together_ = lines_together();
};

template <class Key>
cudaError_t sort_any(const SortedLines<Key>& job, void* workspace, std::size_t& bytes,
                     cudaStream_t stream) {
  if (job.length > block_threads * items) {
    return LongLines<Key>(job, stream).run(workspace, bytes);
  }
  if (workspace == nullptr) {
    bytes = 1;
    return cudaSuccess;
  }
  if (job.length <= 8 * items) {
    return job.length <= 2 * items ? launch_on_chip<2>(job, stream)
                                   : launch_on_chip<8>(job, stream);
  }
  if (job.length <= 32 * items) {
    return launch_on_chip<32>(job, stream);
  }
  if (job.length <= 64 * items) {
    return launch_on_chip<64>(job, stream);
  }
  return job.length <= 128 * items ? launch_on_chip<128>(job, stream)
                                   : launch_on_chip<block_threads>(job, stream);
}

}  // namespace

cudaError_t sort_lines(const SortedLines<std::uint32_t>& job, void* workspace, std::size_t& bytes,
                       cudaStream_t stream) {
  return sort_any(job, workspace, bytes, stream);
}

cudaError_t sort_lines(const SortedLines<std::int64_t>& job, void* workspace, std::size_t& bytes,
                       cudaStream_t stream) {
  return sort_any(job, workspace, bytes, stream);
}

}  // namespace lazuli::detail::cuda_backend
