// The ranks that run one program together, and what they can send each other.
#pragma once

#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <functional>
#include <span>
#include <string>

namespace lazuli::detail {

// All but the last two work in place, and every rank takes part in them.
enum class Passing : std::uint8_t { sum, largest, gather, send, receive };

struct Message {
  Passing passing;
  void* data;
  Index bytes;
  // That of `sum` and `largest`: float, double or Index.
  ElementType type = ElementType::index;
  int peer = 0;
  // Of a gather: rank r has the equal lines from starts[r] up to starts[r + 1].
  std::span<const Index> starts = {};
};

// Every rank makes the same calls in the same order. The memory is the host's.
class Communicator {
 public:
  Communicator(int its_rank, int its_size) : rank(its_rank), size(its_size) {}
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  // The messages travel together, and their memory is in use until finish() has returned.
  virtual void start(std::span<const Message> messages) const = 0;
  virtual void finish() const = 0;
  // Ends the job, where this rank cannot go on and the others would wait for it.
  virtual void abandon(const char* reason) const = 0;

  void exchange(std::span<const Message> messages) const {
    start(messages);
    finish();
  }

  // The numbers of all the ranks in turn. Each gives as many.
  [[nodiscard]] std::vector<Index> of_every_rank(std::span<const Index> own) const;
  // The text that one of them has.
  [[nodiscard]] std::string broadcast(std::string text, int from) const;

  // Calls work(). If that throws on any rank, all throw the error of the first.
  void on_every_rank(const std::function<void()>& work) const;
  // The same, where work() gives a hash that has to be the same on all of them.
  void on_every_rank_alike(const std::function<std::size_t()>& work) const;

  // Throws on all ranks unless they have all come to such a point. Else some could wait for ever.
  enum class Point : std::uint8_t { replaying = 1, gathering, leaving };
  void require_all_at(Point point) const {
    on_every_rank_alike([&] { return static_cast<std::size_t>(point); });
  }

  const int rank;
  const int size;
};

}  // namespace lazuli::detail
