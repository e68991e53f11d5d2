#pragma once

#include <numeric>
#include <span>

namespace lazuli::detail {

// Calls move(k, position) so that the keys ascend, and ties keep their order.
// `starts` has a zero for each key and one more, and ends up with where each key starts.
template <class Key, class Move>
void counting_sort(std::span<const Key> keys, std::span<int> starts, const Move& move) {
  for (const Key key : keys) {
    ++starts[key];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (auto k = static_cast<int>(keys.size()); k-- > 0;) {
    move(k, --starts[keys[k]]);
  }
}

}  // namespace lazuli::detail
