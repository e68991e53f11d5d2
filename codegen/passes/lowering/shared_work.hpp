// What earlier steps of a job have computed, and nothing writes over.
#pragma once

#include <lazuli/codegen/passes/lowering/keys.hpp>
#include <lazuli/codegen/routines/solver/factorise.hpp>

#include <map>

namespace lazuli::detail {

class SharedWork {
 public:
  void add(const Keys& keys, ElementType type, const ArrayRef& ref) {
    values_.emplace(std::pair{keys.own(), type}, ref);
  }

  [[nodiscard]] std::optional<ArrayRef> find(const Keys& keys, ElementType type) const {
    for (const Flip flip : all_flips) {
      if (const auto known = values_.find({keys[flip], type}); known != values_.end()) {
        return known->second.flipped(flip);
      }
    }
    return std::nullopt;
  }

  Factors& add(Key matrix, const Factors& factors) {
    return factors_.emplace(std::pair{matrix, factors.method}, factors).first->second;
  }

  [[nodiscard]] Factors* find(Key matrix, Method method) {
    const auto known = factors_.find({matrix, method});
    return known != factors_.end() ? &known->second : nullptr;
  }

 private:
  std::map<std::pair<Key, ElementType>, ArrayRef> values_;
  std::map<std::pair<Key, Method>, Factors> factors_;
};

}  // namespace lazuli::detail
