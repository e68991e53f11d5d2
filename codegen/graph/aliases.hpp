// Which of a job's arrays and views are the same elements, which overlap, and what writes them.
#pragma once

#include <lazuli/codegen/graph/parameters.hpp>
#include <lazuli/core/overlap.hpp>

#include <boost/container/flat_map.hpp>

#include <map>

namespace lazuli::detail {

// The destinations that an array has elements in common with. There may be thousands, and each
// reference to the array shares this.
using Overlaps = boost::container::flat_map<RegionId, Overlap>;

class Aliases {
 public:
  struct Entry {
    const Region* region;
    // The first operand that starts at its address or, if it is only written, an assignment to it.
    Slot first_slot = {};
    bool is_operand = false;
    std::shared_ptr<Overlaps> overlaps = std::make_shared<Overlaps>();
    std::vector<std::size_t> writers = {};  // the assignments that write any of it, in order
    // If it is no array of the job's: the number of its temporary, from 1.
    std::size_t temporary = 0;
  };

  explicit Aliases(Job job);

  [[nodiscard]] const Entry& operator[](RegionId id) const { return entries_[id]; }
  [[nodiscard]] RegionId destination_of(std::size_t assignment) const {
    return destinations_[assignment];
  }
  [[nodiscard]] bool is_written_by(std::size_t assignment, RegionId id) const;

  // What an assignment finds in one of its operands.
  [[nodiscard]] Load load_of(std::size_t assignment, const Region& operand) const;
  // Whether it would still find that.
  [[nodiscard]] bool is_current_at(std::size_t assignment, const Load& load) const;
  // The assignment that was the last to write those elements, if they are its whole destination.
  [[nodiscard]] std::optional<std::size_t> definition_of(const Load& load) const;

  // The same, with this rank's part in place of each split array.
  [[nodiscard]] Aliases of_own_parts() const;
  // Temporaries that stores write and loads read.
  RegionId add_temporary(Shape shape, ElementType type, Layout layout);
  [[nodiscard]] std::span<const RegionId> temporaries() const { return temporaries_; }

 private:
  const Region* kept(Region region);
  [[nodiscard]] std::optional<RegionId> find(const Region& region) const;
  RegionId add(const Region& region);
  [[nodiscard]] std::size_t version_at(std::size_t assignment, RegionId id) const;

  std::vector<Entry> entries_;
  std::vector<RegionId> destinations_;
  std::multimap<const std::byte*, RegionId> by_address_;
  std::vector<RegionId> temporaries_;
  std::vector<std::shared_ptr<const Region>> own_regions_;
};

}  // namespace lazuli::detail
