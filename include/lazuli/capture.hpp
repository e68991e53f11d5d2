#pragma once

#include <lazuli/codegen/runtime/recorder.hpp>

#include <concepts>
#include <utility>

namespace lazuli {

// Recorded statements. It keeps their arrays' buffers alive, and its copies share them.
class Graph {
 public:
  explicit Graph(std::shared_ptr<const detail::Recording> recording)
      : recording_(std::move(recording)) {}
  // No move, so that none is ever empty.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;
  ~Graph() = default;

  // Replays them so many times: on a GPU as CUDA graphs, on the current stream.
  void operator()(Index times = 1) const { detail::replay(*recording_, times); }

  [[nodiscard]] const detail::Recording& recording() const { return *recording_; }

 private:
  std::shared_ptr<const detail::Recording> recording_;
};

// The plan that a replay runs. Target::cuda needs no GPU.
[[nodiscard]] inline Plan explain(const Graph& graph, std::optional<Target> target = std::nullopt) {
  return detail::explain(graph.recording(), target);
}

// Calls the function once, and records its statements instead of running them. They are planned
// together. Numbers and buffers are frozen; arrays and Scalars are read at each replay.
template <std::invocable Statements>
[[nodiscard]] Graph capture(Statements&& statements) {
  detail::Recorder recorder;
  std::forward<Statements>(statements)();
  return Graph(recorder.finish());
}

}  // namespace lazuli
