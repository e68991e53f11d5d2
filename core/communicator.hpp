// The ranks that run one program together, and how the rows of an array are dealt out to them.
#pragma once

#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <algorithm>
#include <functional>
#include <span>

namespace lazuli::detail {

// Every rank makes the same calls in the same order. The memory is the host's.
class Communicator {
 public:
  Communicator(int its_rank, int its_size) : rank(its_rank), size(its_size) {}
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  // Replaces each number by its sum over the ranks. The type is float, double or Index.
  virtual void sum(void* numbers, Index count, ElementType type) const = 0;
  // Rank r has the rows from starts[r] up to starts[r + 1], and gets all the others.
  virtual void gather(void* rows, Index row_bytes, std::span<const Index> starts) const = 0;

  // Calls work(). If that throws on any rank, this throws on all, so that none is left waiting.
  void on_every_rank(const std::function<void()>& work) const;

  // The same, where work() gives a number below 2^16 that has to be the same on all of them.
  void on_every_rank_alike(const std::function<Index()>& work) const;

  const int rank;
  const int size;
};

// The rows from `top` on of an array whose `dealt` rows lie in near-equal runs, one on each rank.
struct RankRuns {
  const Communicator* group;
  Index dealt;
  Index top = 0;
  Index rows = dealt;

  [[nodiscard]] Index start_of(int rank) const {
    const Index in_all = dealt / group->size * rank + std::min<Index>(dealt % group->size, rank);
    return std::clamp<Index>(in_all - top, 0, rows);
  }
  [[nodiscard]] Index own_start() const { return start_of(group->rank); }
  [[nodiscard]] Index own_rows() const { return start_of(group->rank + 1) - own_start(); }

  bool operator==(const RankRuns&) const = default;
};

}  // namespace lazuli::detail
