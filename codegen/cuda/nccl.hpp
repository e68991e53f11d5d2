// NCCL moves the data of a group's GPUs. It is loaded at run time, so lazuli works without it.
#pragma once

#include <lazuli/codegen/graph/exchange.hpp>
#include <lazuli/core/devices/cuda_runtime.hpp>

struct ncclComm;  // NOLINT(readability-identifier-naming): NCCL's name

namespace lazuli::detail::cuda_backend {

class Nccl {
 public:
  // Every rank makes its own at once, and all throw if any has to.
  Nccl(const Communicator& group, Device gpu);

  // Null if the group's data on that GPU goes through the host.
  static std::shared_ptr<const Nccl> of(const Communicator& group, Device gpu);

  // The messages are in the GPU's memory.
  void queue(std::span<const Message> messages, ExchangePhase phase, cudaStream_t stream) const;

 private:
  struct Destroy {
    void operator()(ncclComm* ranks) const;
  };

  void queue_together(std::span<const Message> messages, cudaStream_t stream) const;
  void queue_one(const Message& message, cudaStream_t stream) const;
  void follow(cudaStream_t later, cudaStream_t earlier) const;

  int rank_;
  Device gpu_;
  gpu::OwnedStream aside_;  // for what travels during other work
  std::shared_ptr<CUevent_st> event_;
  std::unique_ptr<ncclComm, Destroy> ranks_;
};

}  // namespace lazuli::detail::cuda_backend
