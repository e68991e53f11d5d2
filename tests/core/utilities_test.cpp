// The parts of core/ that users never name.
#include "support/support.hpp"

#include <lazuli/core/lru_cache.hpp>
#include <lazuli/core/overlap.hpp>

#include <algorithm>
#include <random>
#include <set>

using namespace lazuli;
using namespace support;

TEST_SUITE("utilities") {

TEST_CASE("the overlap test agrees with listing every address") {
  std::vector<float> memory(400);
  // NOLINTNEXTLINE(cert-msc*, bugprone-random-generator-seed): failures must repeat
  std::mt19937 random(1);
  const auto draw = [&](Index low, Index high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const auto addresses = [](const detail::Region& region) {
    std::set<const std::byte*> all;
    for (Index k = 0; k < region.shape().size(); ++k) {
      const Index rows = region.shape().rows;
      all.insert(region.first() + 4 * region.strided().offset(k % rows, k / rows));
    }
    return all;
  };
  for (int round = 0; round < 20'000; ++round) {
    const bool same_pitch = round % 2 == 0;
    const auto any_region = [&] {
      const float* start = memory.data() + draw(0, 60);
      const Index pitch = same_pitch ? 9 : draw(0, 12);
      if (draw(0, 2) == 0) {
        return vector_view(start, draw(0, 8), draw(0, 1) == 0 ? pitch : -pitch).region();
      }
      return matrix_view(start, draw(1, 6), draw(1, 6), layouts[draw(0, 1)], pitch).region();
    };
    const detail::Region a = any_region();
    const detail::Region b = any_region();
    const bool share = std::ranges::any_of(
        addresses(a), [in_b = addresses(b)](const std::byte* at) { return in_b.contains(at); });
    const bool reported = detail::overlap_of(a, b) != detail::Overlap::none;
    REQUIRE((same_pitch ? reported == share : reported || !share));
  }
}

TEST_CASE("the least recently used entry is the one to go") {
  detail::LruCache<int, int> cache(3);
  cache.insert(1, 10, 1);
  cache.insert(2, 20, 2);
  CHECK(*cache.find(1) == 10);
  cache.insert(3, 30, 1);
  CHECK(cache.find(2) == nullptr);
  CHECK(cache.find(1) != nullptr);
  cache.insert(4, 40, 100);
  CHECK(cache.find(1) == nullptr);
  CHECK(*cache.find(4) == 40);
}

}  // TEST_SUITE("utilities")
