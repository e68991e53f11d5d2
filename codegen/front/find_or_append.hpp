#pragma once

#include <algorithm>
#include <vector>

namespace lazuli::detail {

// The position of the first item that matches, after appending `item` if none does.
template <class T, class Matches>
std::size_t find_or_append(std::vector<T>& items, const T& item, const Matches& matches) {
  const auto position =
      static_cast<std::size_t>(std::ranges::find_if(items, matches) - items.begin());
  if (position == items.size()) {
    items.push_back(item);
  }
  return position;
}

template <class T>
std::size_t find_or_append(std::vector<T>& items, const T& item) {
  return find_or_append(items, item, [&](const T& known) { return known == item; });
}

}  // namespace lazuli::detail
