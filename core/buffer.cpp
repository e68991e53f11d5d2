#include <lazuli/core/buffer.hpp>

#include <lazuli/core/caches.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace lazuli::detail {
namespace {

constexpr Index cache_line = 64;
constexpr Index huge_page = 2 << 20;

std::align_val_t alignment_for(Index bytes) {
  return static_cast<std::align_val_t>(bytes >= huge_page ? huge_page : cache_line);
}

// With small pages, the faults of filling a new array cost more than the filling. So a large array
// asks for huge pages, and takes all of its last one if that wastes little.
void* allocate_on_host(Index bytes) {
  if (!fits_on_host(bytes)) {
    refuse_on_host("allocate", bytes);
  }
  const Index waste = (huge_page - bytes % huge_page) % huge_page;
  const auto taken = static_cast<std::size_t>(waste <= bytes / 8 ? bytes + waste : bytes);
  void* data = ::operator new(taken, alignment_for(bytes), std::nothrow);
  if (data == nullptr) {
    refuse_on_host("allocate", bytes);
  }
  if (bytes >= huge_page) {
    madvise(data, taken - taken % huge_page, MADV_HUGEPAGE);  // which is only advice
  }
  return data;
}

}  // namespace

bool fits_on_host(Index bytes) {
  static const Index installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes <= installed;
}

void refuse_on_host(const char* operation, Index bytes) {
  throw OutOfMemory(text('[', operation, "] the host has no room for ", bytes, " bytes"));
}

Buffer::Buffer(Device device, Index bytes) : device_(device), bytes_(bytes) {
  if (bytes == 0) {
    return;
  }
  if (device.is_gpu()) {
    writer_ = Queue::current(device).shared_from_this();
  }
  data_ = static_cast<std::byte*>(making_room(
      [&] { return writer_ ? gpu::allocate(writer_->lane(), bytes) : allocate_on_host(bytes); }));
}

Buffer::Buffer(Device device, Index bytes, std::shared_ptr<void> lender)
    : device_(device), bytes_(bytes), lender_(std::move(lender)) {
  if (bytes > 0 && device.is_gpu()) {
    writer_ = Queue::current(device).shared_from_this();
  }
}

Buffer::~Buffer() {
  if (!writer_) {
    ::operator delete(data_, alignment_for(bytes_));
    return;
  }
  try {
    claim(Access::writable);
    // A lender may use its memory again at once, on any stream.
    lender_ ? gpu::wait_for(writer_->lane()) : gpu::release(writer_->lane(), data_);
  } catch (const std::exception& error) {
    gpu::report_failed_release(error.what());
  }
}

std::uint64_t Buffer::next_serial() {
  static std::atomic<std::uint64_t> made = 0;
  return made.fetch_add(1, std::memory_order_relaxed);
}

void Buffer::clear() {
  if (bytes_ == 0) {
    return;
  }
  if (device_.is_gpu()) {
    claim(Access::writable);
    gpu::clear(writer_->lane(), data_, bytes_);
  } else {
    std::memset(data_, 0, static_cast<std::size_t>(bytes_));
  }
}

void Buffer::claim(Access access) {
  if (!device_.is_gpu() || bytes_ == 0) {
    return;
  }
  Queue& queue = Queue::current(device_);
  if (only_user_ == &queue) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  const auto is_current = [&](const std::shared_ptr<Queue>& other) {
    return other.get() == &queue;
  };
  if (access == Access::writable) {
    queue.follow(*writer_);  // which may have read it since
    for (const std::shared_ptr<Queue>& reader : readers_) {
      queue.follow(*reader);
    }
    readers_.clear();
    if (!is_current(writer_)) {
      writer_ = queue.shared_from_this();
    }
  } else if (!is_current(writer_) && std::ranges::none_of(readers_, is_current)) {
    queue.follow(*writer_);
    if (constexpr std::size_t many = 16; readers_.size() >= many) {
      forget_closed_readers(queue);
    }
    readers_.push_back(queue.shared_from_this());
  }
  only_user_ = readers_.empty() ? writer_.get() : nullptr;
}

// Or a constant array would remember every stream that ever read it.
void Buffer::forget_closed_readers(const Queue& successor) {
  std::erase_if(readers_, [&](const std::shared_ptr<Queue>& reader) {
    const bool is_closed = !reader->is_open();
    if (is_closed) {
      successor.follow(*reader);
    }
    return is_closed;
  });
}

}  // namespace lazuli::detail
