// Runs a program's formulas on several ranks. Link with lazuli::mpi, and start it with mpiexec.
#pragma once

#include <lazuli/core/immortal.hpp>
#include <lazuli/lazuli.hpp>

#include <mpi.h>

#include <array>
#include <deque>
#include <exception>
#include <limits>
#include <optional>

namespace lazuli {
namespace detail {

inline void check_mpi(int status, const char* call) {
  if (status != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> message{};
    int length = 0;
    MPI_Error_string(status, message.data(), &length);
    throw DeviceError(std::string("[") + call + "] " + message.data());
  }
}

inline int ask_mpi(int (*question)(MPI_Comm, int*), MPI_Comm ranks) {
  int answer = 0;
  check_mpi(question(ranks, &answer), "MPI_Comm");
  return answer;
}

// It has a copy of the user's communicator, so that its messages never meet theirs.
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm ranks)
      : Communicator(ask_mpi(MPI_Comm_rank, ranks), ask_mpi(MPI_Comm_size, ranks)) {
    check_mpi(MPI_Comm_dup(ranks, &ranks_), "MPI_Comm_dup");
  }

  void close() { MPI_Comm_free(&ranks_); }

  void sum(void* numbers, Index count, ElementType type) const override {
    MPI_Datatype real = type == ElementType::float32 ? MPI_FLOAT : MPI_DOUBLE;
    for (Index done = 0; done < count; done += most) {
      check_mpi(MPI_Allreduce(MPI_IN_PLACE, static_cast<std::byte*>(numbers) + done * size_of(type),
                              static_cast<int>(std::min(count - done, most)),
                              type == ElementType::index ? MPI_INT64_T : real, MPI_SUM, open()),
                "MPI_Allreduce");
    }
  }

  void gather(void* rows, Index row_bytes, std::span<const Index> starts) const override {
    if (std::max(row_bytes, starts.back()) > most) {
      throw ShapeError("[allgather] MPI counts to 2^31 - 1 rows, and as many bytes in each");
    }
    const std::vector<int> firsts(starts.begin(), starts.end());
    std::vector<int> counts;
    for (std::size_t k = 1; k < firsts.size(); ++k) {
      counts.push_back(firsts[k] - firsts[k - 1]);
    }
    MPI_Datatype row = MPI_DATATYPE_NULL;
    check_mpi(MPI_Type_contiguous(static_cast<int>(row_bytes), MPI_BYTE, &row), "MPI_Type");
    const std::unique_ptr<MPI_Datatype, decltype(&MPI_Type_free)> owner(&row, MPI_Type_free);
    check_mpi(MPI_Type_commit(&row), "MPI_Type_commit");
    check_mpi(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, rows, counts.data(), firsts.data(),
                             row, open()),
              "MPI_Allgatherv");
  }

  // Among the ranks on this machine.
  [[nodiscard]] int place() const {
    MPI_Comm here = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(open(), MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &here),
              "MPI_Comm_split_type");
    const std::unique_ptr<MPI_Comm, decltype(&MPI_Comm_free)> owner(&here, MPI_Comm_free);
    return ask_mpi(MPI_Comm_rank, here);
  }

 private:
  static constexpr Index most = std::numeric_limits<int>::max();

  [[nodiscard]] MPI_Comm open() const {
    if (ranks_ == MPI_COMM_NULL) {
      throw DeviceError("[split] this array's Group has been destroyed");
    }
    return ranks_;
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
};

// MPI cannot be started twice, so it runs until the program ends.
inline MPI_Comm started(MPI_Comm ranks) {
  int is_running = 0;
  check_mpi(MPI_Initialized(&is_running), "MPI_Initialized");
  if (is_running == 0) {
    struct Ending {
      ~Ending() {
        int has_ended = 0;
        if (MPI_Finalized(&has_ended) == MPI_SUCCESS && has_ended == 0) {
          MPI_Finalize();
        }
      }
    };
    int provided = 0;
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided), "MPI_Init");
    static const Ending ending;
  }
  return ranks;
}

}  // namespace detail

// The ranks of an MPI communicator, which all run the same statements. While it exists, each has a
// GPU of its machine as this thread's default.
class Group {
 public:
  explicit Group(MPI_Comm ranks = MPI_COMM_WORLD)
      // Arrays and plans may outlive the group, and still point to it.
      : ranks_(detail::immortal<std::deque<detail::MpiCommunicator>>().emplace_back(
            detail::started(ranks))) {
    const int place = ranks_.place();
    if (default_device() == Device::gpu()) {
      scope_.emplace(Device::gpu(place % gpu_count()));
    }
  }

  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // The other ranks would wait for ever for one that an exception takes away.
  ~Group() {
    if (std::uncaught_exceptions() > exceptions_ && size() > 1) {
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    int has_ended = 0;
    if (MPI_Finalized(&has_ended) == MPI_SUCCESS && has_ended == 0) {
      ranks_.close();
    }
  }

  [[nodiscard]] int rank() const { return ranks_.rank; }
  [[nodiscard]] int size() const { return ranks_.size; }

  // It goes where a Device goes, and deals an array's rows out to the ranks' default devices.
  [[nodiscard]] Device split() const {
    return default_device().split_over(size() > 1 ? &ranks_ : nullptr);
  }

 private:
  detail::MpiCommunicator& ranks_;
  int exceptions_ = std::uncaught_exceptions();
  std::optional<Scope> scope_;
};

}  // namespace lazuli
