#pragma once

#include <cstddef>
#include <list>
#include <unordered_map>
#include <utility>

namespace lazuli::detail {

// Drops the least recently used entries once their weights pass a limit, but never the newest.
// A hit does not allocate. Callers do the locking.
template <class Key, class Value, class Hash = std::hash<Key>>
class LruCache {
 public:
  explicit LruCache(std::size_t weight_limit) : weight_limit_(weight_limit) {}

  Value* find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) {
      return nullptr;
    }
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->value;
  }

  // The key must be absent.
  Value& insert(const Key& key, Value value, std::size_t weight) {
    while (!entries_.empty() && weight_ + weight > weight_limit_) {
      weight_ -= entries_.back().weight;
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
    entries_.push_front({key, std::move(value), weight});
    weight_ += weight;
    index_.emplace(key, entries_.begin());
    return entries_.front().value;
  }

  void clear() {
    index_.clear();
    entries_.clear();
    weight_ = 0;
  }

 private:
  struct Entry {
    Key key;
    Value value;
    std::size_t weight;
  };

  std::size_t weight_limit_;
  std::size_t weight_ = 0;
  std::list<Entry> entries_;  // newest first
  std::unordered_map<Key, typename std::list<Entry>::iterator, Hash> index_;
};

}  // namespace lazuli::detail
