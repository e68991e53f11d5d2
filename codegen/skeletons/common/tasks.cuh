// Lets one launch go through phases, each of which needs all of the one before. Blocks take the
// tasks in order, so a block waits only for blocks that are running, and none can wait for ever.
#pragma once
#include <lazuli/codegen/skeletons/common/cooperation.cuh>

namespace lazuli::detail::device {

// It is zero before and after the launch.
struct TaskCounters {
  unsigned long long taken;
  unsigned long long done;
  unsigned long long ended;
};

// Every block has to go through the same phases, also one that starts when all are over. So what
// decides between them must not change after the phase that finds it.
class Tasks {
 public:
  __device__ explicit Tasks(TaskCounters* counters) : counters_(counters) { take(0); }

  // The block calls work(k) for some of the phase's tasks, and returns when all are done.
  template <class Work>
  __device__ void run(Index count, const Work& work) {
    while (ticket_ < end_ + count) {
      work(ticket_ - end_);
      take(1);
    }
    end_ += count;
    if (thread() == 0 && gridDim.x > 1) {
      const auto* const done = reinterpret_cast<const volatile Index*>(&counters_->done);
      while (*done < end_) {
        __nanosleep(40);
      }
      __threadfence();
    }
    __syncthreads();
  }

  // It is true for one thread, when all other blocks have ended.
  __device__ bool end() {
    __syncthreads();
    if (thread() != 0 || !arrives_last(reinterpret_cast<unsigned*>(&counters_->ended),
                                       static_cast<int>(gridDim.x))) {
      return false;
    }
    *counters_ = {};
    return true;
  }

 private:
  __device__ void take(int done) {
    __shared__ Index ticket;
    __syncthreads();
    if (thread() == 0 && gridDim.x == 1) {
      ticket = ticket_ + done;
    } else if (thread() == 0) {
      ticket = static_cast<Index>(atomicAdd(&counters_->taken, 1));
      if (done != 0) {
        __threadfence();
        atomicAdd(&counters_->done, 1);
      }
    }
    __syncthreads();
    ticket_ = ticket;
  }

  TaskCounters* counters_;
  Index ticket_ = 0;
  Index end_ = 0;
};

}  // namespace lazuli::detail::device
