#include <lazuli/codegen/cuda/nccl.hpp>

#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/immortal.hpp>
#include <lazuli/core/text.hpp>

#include <dlfcn.h>

#include <iostream>
#include <map>

namespace lazuli::detail::cuda_backend {
namespace nccl {
namespace {

// What follows is the binary interface of NCCL 2, so building needs no header of it.
// NOLINTNEXTLINE(performance-enum-size): NCCL takes an int
enum class Type : int {
  bytes = 1,
  int64 = 4,
  float32 = 7,
  float64 = 8
};  // NOLINT(performance-enum-size)
enum class Reduction : int { sum = 0, largest = 2 };  // NOLINT(performance-enum-size)
using UniqueId = std::array<char, 128>;

void* symbol(const char* name) {
  static void* const library = dlopen("libnccl.so.2", RTLD_NOW);
  void* const found = library != nullptr ? dlsym(library, name) : nullptr;
  if (found == nullptr) {
    throw DeviceError(text("[NCCL] no libnccl.so.2 with ", name, " could be loaded"));
  }
  return found;
}

template <class... Parameters>
class Function {
 public:
  explicit Function(const char* name)
      : name_(name), call_(reinterpret_cast<int (*)(Parameters...)>(symbol(name))) {}

  void operator()(Parameters... arguments) const {
    if (const int status = call_(arguments...); status != 0) {
      const auto in_words = reinterpret_cast<const char* (*)(int)>(symbol("ncclGetErrorString"));
      throw DeviceError(text('[', name_, "] ", in_words(status)));
    }
  }

 private:
  const char* name_;
  int (*call_)(Parameters...);
};

struct Library {
  using Count = std::size_t;
  using Stream = cudaStream_t;

  Function<UniqueId*> unique_id{"ncclGetUniqueId"};
  Function<ncclComm**, int, UniqueId, int> create{"ncclCommInitRank"};
  Function<ncclComm*> destroy{"ncclCommDestroy"};
  Function<> start_group{"ncclGroupStart"};
  Function<> end_group{"ncclGroupEnd"};
  Function<const void*, void*, Count, Type, Reduction, ncclComm*, Stream> reduce{"ncclAllReduce"};
  Function<const void*, void*, Count, Type, ncclComm*, Stream> gather{"ncclAllGather"};
  Function<const void*, void*, Count, Type, int, ncclComm*, Stream> broadcast{"ncclBroadcast"};
  Function<const void*, Count, Type, int, ncclComm*, Stream> send{"ncclSend"};
  Function<void*, Count, Type, int, ncclComm*, Stream> receive{"ncclRecv"};
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

Type type_of(ElementType type) {
  const Type floating = type == ElementType::float32 ? Type::float32 : Type::float64;
  return type == ElementType::index ? Type::int64 : floating;
}

struct Connections {
  std::mutex mutex;
  std::map<const Communicator*, std::shared_ptr<const Nccl>> of_group;
};

}  // namespace
}  // namespace nccl

Nccl::Nccl(const Communicator& group, Device gpu) : rank_(group.rank), gpu_(gpu) {
  nccl::UniqueId id{};
  group.on_every_rank([&] {
    if (!gpu.is_gpu()) {
      throw DeviceError("[NCCL] the default device is the CPU");
    }
    const gpu::CurrentDevice current(gpu);
    const nccl::Library& library = nccl::library();
    aside_ = gpu::make_unordered_stream();
    event_ = gpu::make_event(gpu);
    if (group.rank == 0) {
      library.unique_id(&id);
    }
  });
  std::ranges::copy(group.broadcast({id.begin(), id.end()}, 0), id.begin());
  group.on_every_rank([&] {
    const gpu::CurrentDevice current(gpu);
    ncclComm* made = nullptr;
    nccl::library().create(&made, group.size, id, group.rank);
    ranks_.reset(made);
  });
}

void Nccl::Destroy::operator()(ncclComm* ranks) const {
  try {
    gpu::synchronize();  // its last collective may still be queued
    nccl::library().destroy(ranks);
  } catch (const Error& error) {
    gpu::report_failed_release(error.what());
  }
}

std::shared_ptr<const Nccl> Nccl::of(const Communicator& group, Device gpu) {
  auto& all = immortal<nccl::Connections>();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.of_group.find(&group);
  return found != all.of_group.end() && found->second->gpu_ == gpu ? found->second : nullptr;
}

void Nccl::queue(std::span<const Message> messages, ExchangePhase phase,
                 cudaStream_t stream) const {
  switch (phase) {
    case ExchangePhase::whole:
      return queue_together(messages, stream);
    case ExchangePhase::start:
      follow(aside_.get(), stream);
      return queue_together(messages, aside_.get());
    case ExchangePhase::finish:
      return follow(stream, aside_.get());
  }
}

void Nccl::queue_together(std::span<const Message> messages, cudaStream_t stream) const {
  nccl::library().start_group();
  for (const Message& message : messages) {
    queue_one(message, stream);
  }
  nccl::library().end_group();
}

void Nccl::queue_one(const Message& message, cudaStream_t stream) const {
  using nccl::Type;
  const nccl::Library& library = nccl::library();
  const auto& [passing, data, bytes, type, peer, starts] = message;
  if (passing == Passing::send) {
    return library.send(data, bytes, Type::bytes, peer, ranks_.get(), stream);
  }
  if (passing == Passing::receive) {
    return library.receive(data, bytes, Type::bytes, peer, ranks_.get(), stream);
  }
  if (passing != Passing::gather) {
    const auto how = passing == Passing::sum ? nccl::Reduction::sum : nccl::Reduction::largest;
    return library.reduce(data, data, bytes / size_of(type), nccl::type_of(type), how, ranks_.get(),
                          stream);
  }
  const Index line = bytes / starts.back();
  const auto start_of = [&](int rank) {
    return static_cast<std::byte*>(message.data) + message.starts[rank] * line;
  };
  const auto is_uneven = [&](Index first, Index end) { return end - first != message.starts[1]; };
  if (std::ranges::adjacent_find(starts, is_uneven) == starts.end()) {
    return library.gather(start_of(rank_), data, starts[1] * line, Type::bytes, ranks_.get(),
                          stream);
  }
  // NCCL gathers only equal runs.
  for (int root = 0; root + 1 < std::ssize(starts); ++root) {
    if (const Index size = start_of(root + 1) - start_of(root); size > 0) {
      library.broadcast(start_of(root), start_of(root), size, Type::bytes, root, ranks_.get(),
                        stream);
    }
  }
}

void Nccl::follow(cudaStream_t later, cudaStream_t earlier) const {
  gpu::check(cudaEventRecord(event_.get(), earlier), "cudaEventRecord");
  gpu::check(cudaStreamWaitEvent(later, event_.get()), "cudaStreamWaitEvent");
}

void connect(const Communicator& group, Device device) {
  try {
    auto made = std::make_shared<const Nccl>(group, device);
    auto& all = immortal<nccl::Connections>();
    const std::scoped_lock lock(all.mutex);
    all.of_group.emplace(&group, std::move(made));
  } catch (const DeviceError& error) {
    static std::once_flag warned;
    if (group.rank == 0 && device.is_gpu()) {
      std::call_once(warned, [&] {
        std::cerr << text("lazuli: data between GPUs goes through the host, which is slower: ",
                          error.what(), '\n');
      });
    }
  }
}

void disconnect(const Communicator& group) {
  auto& all = immortal<nccl::Connections>();
  const std::scoped_lock lock(all.mutex);
  all.of_group.erase(&group);
}

}  // namespace lazuli::detail::cuda_backend
