// A block of memory that lazuli owns, or keeps alive for another library.
#pragma once

#include <lazuli/core/devices/queue.hpp>
#include <lazuli/core/region.hpp>
#include <lazuli/core/tenancy.hpp>

#include <atomic>
#include <vector>

namespace lazuli::detail {

// What the host knows of a buffer's elements without reading them.
enum class Contents : std::uint8_t {
  unknown,
  unwritten,  // it was made inside a capture, which has not been replayed yet
  zero,
};

class Buffer {
 public:
  // Uninitialised, aligned for any vector instruction, and null for 0 bytes.
  Buffer(Device device, Index bytes);
  // It has no data of its own, and only orders the uses of the lender's.
  Buffer(Device device, Index bytes, std::shared_ptr<void> lender);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] Index bytes() const { return bytes_; }
  void clear();

  // Buffers are numbered in the order in which they are made.
  static std::uint64_t next_serial();
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  Tenancy tenancy;
  std::atomic<Contents> contents = Contents::unknown;

  // Comes before each use, and orders the current stream after other streams' conflicting uses.
  void claim(Access access);

 private:
  void forget_closed_readers(const Queue& successor);

  Device device_;
  Index bytes_;
  std::uint64_t serial_ = next_serial();
  std::byte* data_ = nullptr;
  std::shared_ptr<void> lender_;

  // The writer, while no other queue has read. It then claims without the lock.
  std::atomic<const Queue*> only_user_ = nullptr;
  std::mutex mutex_;  // guards the rest, because threads may share an operand
  std::shared_ptr<Queue> writer_;
  std::vector<std::shared_ptr<Queue>> readers_;  // the other queues that have read since
};

}  // namespace lazuli::detail
