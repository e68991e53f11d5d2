// Runs a program's formulas on several ranks. Link with lazuli::mpi, and start it with mpiexec.
#pragma once

#include <lazuli/core/immortal.hpp>
#include <lazuli/lazuli.hpp>

#include <mpi.h>

#include <array>
#include <deque>
#include <exception>
#include <iostream>
#include <limits>
#include <numeric>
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

  // It waits for the other ranks, and ends the job if they go on with their statements.
  void leave() {
    int has_ended = 0;
    if (ranks_ == MPI_COMM_NULL || MPI_Finalized(&has_ended) != MPI_SUCCESS || has_ended != 0) {
      return;
    }
    try {
      require_all_at(Point::leaving);
    } catch (const std::exception&) {
      abandon("it has left its Group before them");
    }
    MPI_Comm_free(&ranks_);
  }

  void start(std::span<const Message> messages) const override {
    finish();
    for (const Message& message : messages) {
      message.passing == Passing::gather ? start_gather(message) : start_in_pieces(message);
    }
  }

  void finish() const override {
    static_cast<void>(open());
    check_mpi(
        MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE),
        "MPI_Waitall");
    requests_.clear();
    lists_.clear();
  }

  void abandon(const char* reason) const override {
    std::cerr << "lazuli: rank " << rank
              << " ends the job, since the others would wait for it: " << reason << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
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

  MPI_Request* next_request() const { return &requests_.emplace_back(MPI_REQUEST_NULL); }

  // MPI counts in ints.
  void start_in_pieces(const Message& message) const {
    constexpr Index piece = Index{1} << 30;
    const auto& [passing, data, bytes, type, peer, starts] = message;
    for (Index done = 0; done < bytes; done += piece) {
      void* const first = static_cast<std::byte*>(data) + done;
      const auto length = static_cast<int>(std::min(bytes - done, piece));
      if (passing == Passing::send) {
        check_mpi(MPI_Isend(first, length, MPI_BYTE, peer, 0, ranks_, next_request()), "MPI_Isend");
      } else if (passing == Passing::receive) {
        check_mpi(MPI_Irecv(first, length, MPI_BYTE, peer, 0, ranks_, next_request()), "MPI_Irecv");
      } else {
        MPI_Datatype real = type == ElementType::float32 ? MPI_FLOAT : MPI_DOUBLE;
        check_mpi(
            MPI_Iallreduce(MPI_IN_PLACE, first, length / static_cast<int>(size_of(type)),
                           type == ElementType::index ? MPI_INT64_T : real,
                           passing == Passing::sum ? MPI_SUM : MPI_MAX, ranks_, next_request()),
            "MPI_Iallreduce");
      }
    }
  }

  void start_gather(const Message& message) const {
    const Index line_bytes = message.bytes / message.starts.back();
    if (std::max(line_bytes, message.starts.back()) > most) {
      throw ShapeError("[allgather] MPI counts to 2^31 - 1 lines, and as many bytes in each");
    }
    const std::vector<int>& firsts =
        lists_.emplace_back(message.starts.begin(), message.starts.end());
    std::vector<int>& counts = lists_.emplace_back(firsts.size());
    std::adjacent_difference(firsts.begin(), firsts.end(), counts.begin());
    MPI_Datatype line = MPI_DATATYPE_NULL;
    check_mpi(MPI_Type_contiguous(static_cast<int>(line_bytes), MPI_BYTE, &line), "MPI_Type");
    const std::unique_ptr<MPI_Datatype, decltype(&MPI_Type_free)> owner(&line, MPI_Type_free);
    check_mpi(MPI_Type_commit(&line), "MPI_Type_commit");
    check_mpi(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, message.data, &counts[1],
                              firsts.data(), line, ranks_, next_request()),
              "MPI_Iallgatherv");
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  // These two are of the messages that are under way.
  mutable std::vector<MPI_Request> requests_;
  mutable std::deque<std::vector<int>> lists_;
};

// Arrays and plans may outlive a group, and still point to it.
inline std::deque<MpiCommunicator>& all_groups() { return immortal<std::deque<MpiCommunicator>>(); }

// MPI cannot be started twice, so it runs until the program ends.
inline MPI_Comm started(MPI_Comm ranks) {
  int is_running = 0;
  check_mpi(MPI_Initialized(&is_running), "MPI_Initialized");
  if (is_running == 0) {
    struct Ending {
      ~Ending() {
        // std::exit leaves a Group without destroying it.
        std::for_each(all_groups().rbegin(), all_groups().rend(),
                      std::mem_fn(&MpiCommunicator::leave));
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
      : ranks_(detail::all_groups().emplace_back(detail::started(ranks))) {
    const int place = ranks_.place();
    if (default_device() == Device::gpu()) {
      scope_.emplace(Device::gpu(place % gpu_count()));
    }
    if (size() > 1) {
      detail::connect_gpus(ranks_);
    }
  }

  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // The other ranks would wait for ever for one that an exception takes away.
  ~Group() {
    if (std::uncaught_exceptions() > exceptions_ && size() > 1) {
      ranks_.abandon("an exception is leaving its Group");
    }
    ranks_.leave();
    detail::disconnect_gpus(ranks_);
  }

  [[nodiscard]] int rank() const { return ranks_.rank; }
  [[nodiscard]] int size() const { return ranks_.size; }

  // It goes where a Device goes, and deals an array's rows, or a batch's members, out to the ranks'
  // default devices.
  [[nodiscard]] Device split() const {
    return default_device().split_over(size() > 1 ? &ranks_ : nullptr);
  }

 private:
  detail::MpiCommunicator& ranks_;
  int exceptions_ = std::uncaught_exceptions();
  std::optional<Scope> scope_;
};

}  // namespace lazuli
