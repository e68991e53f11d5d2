#include <lazuli/codegen/cuda/radix_sort.hpp>
#include <lazuli/codegen/cuda/routines.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

// Without a workspace, it only finds the size of one. The arrays then need not be in memory.
void sort_with_cub(const Sort& call, const void* keys, void* to, void* workspace,
                   std::size_t& bytes, cudaStream_t stream) {
  const auto with_keys = [&]<class Key>(Key /*zero*/) {
    const bool wants_keys = call.wanted == Sorted::values;
    return sort_lines(
        SortedLines<Key>{static_cast<const Key*>(keys),
                         wants_keys ? static_cast<Key*>(to) : nullptr,
                         wants_keys ? nullptr : static_cast<Index*>(to),
                         static_cast<int>(call.keys.shape().rows),
                         static_cast<int>(call.to.shape().rows), call.keys.shape().cols, call.bits},
        workspace, bytes, stream);
  };
  gpu::check(call.keys.type == ElementType::index ? with_keys(Index{}) : with_keys(std::uint32_t{}),
             "CUB's sort");
}

}  // namespace

Index sort_workspace_bytes(const Sort& call) {
  Index unused = 0;
  std::size_t bytes = 0;
  sort_with_cub(call, nullptr, &unused, nullptr, bytes, nullptr);
  return static_cast<Index>(bytes);
}

void run(const Sort& call, const Queueing& on) {
  auto bytes = static_cast<std::size_t>(sort_workspace_bytes(call));
  sort_with_cub(call, on.bindings.pointer(call.keys), on.bindings.pointer(call.to),
                on.bindings.pointer(call.workspace), bytes, on.stream);
}

}  // namespace lazuli::detail::cuda_backend
