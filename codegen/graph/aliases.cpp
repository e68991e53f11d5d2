#include <lazuli/codegen/graph/aliases.hpp>

#include <ranges>

namespace lazuli::detail {

Aliases::Aliases(Job job) {
  for_each_operand(job, [&](Slot /*slot*/, const Region& operand) {
    if (!find(operand)) {
      Entry& entry = entries_[add(operand)];
      entry.first_slot = first_slot_like(job, operand);
      entry.is_operand = true;
    }
  });
  std::map<RegionId, std::vector<std::size_t>> assignments_to;
  for (std::size_t k = 0; k < job.size(); ++k) {
    const Region& destination = *job[k].destination;
    // explain() plans for destinations that have no memory yet.
    const auto known = destination.address() != nullptr ? find(destination) : std::nullopt;
    assignments_to[destinations_.emplace_back(known ? *known : add(destination))].push_back(k);
    if (!known) {
      entries_.back().first_slot = {k};
    }
  }
  for (const auto& [written, assignments] : assignments_to) {
    for (RegionId id = 0; id < entries_.size(); ++id) {
      Entry& entry = entries_[id];
      const Overlap how = id == written ? Overlap::same_start
                                        : overlap_of(*entry.region, *entries_[written].region);
      if (how != Overlap::none) {
        entry.overlaps->emplace(written, how);
        std::ranges::copy(assignments, std::back_inserter(entry.writers));
      }
    }
  }
  for (Entry& entry : entries_) {
    std::ranges::sort(entry.writers);
  }
}

bool Aliases::is_written_by(std::size_t assignment, RegionId id) const {
  return std::ranges::binary_search(entries_[id].writers, assignment);
}

Load Aliases::load_of(std::size_t assignment, const Region& operand) const {
  const RegionId id = find(operand).value();
  return {id, version_at(assignment, id), operand.is_known_zero() && entries_[id].writers.empty()};
}

bool Aliases::is_current_at(std::size_t assignment, const Load& load) const {
  return version_at(assignment, load.region) == load.version;
}

std::optional<std::size_t> Aliases::definition_of(const Load& load) const {
  if (load.version == 0) {
    return std::nullopt;
  }
  const std::size_t last = entries_[load.region].writers[load.version - 1];
  return destinations_[last] == load.region ? std::optional(last) : std::nullopt;
}

Aliases Aliases::of_own_parts() const {
  Aliases own = *this;
  for (Entry& entry : own.entries_) {
    entry.overlaps = std::make_shared<Overlaps>(*entry.overlaps);
    for (auto& [written, how] : *entry.overlaps) {
      const Region& other = *entries_[written].region;
      // Such views begin together on the first rank only.
      if (other.split() != nullptr && !other.strided().walks_like(entry.region->strided())) {
        how = Overlap::partial;
      }
    }
    entry.region = own.kept(entry.region->local().unowned());
  }
  return own;
}

RegionId Aliases::add_temporary(Shape shape, ElementType type, Layout layout) {
  temporaries_.push_back(entries_.size());
  entries_.push_back({.region = kept(Region::unallocated(shape, type, layout, Device::cpu())),
                      .temporary = temporaries_.size()});
  return temporaries_.back();
}

const Region* Aliases::kept(Region region) {
  return own_regions_.emplace_back(std::make_shared<const Region>(std::move(region))).get();
}

std::optional<RegionId> Aliases::find(const Region& region) const {
  const auto [first, last] = by_address_.equal_range(region.address());
  for (const auto& [address, id] : std::ranges::subrange(first, last)) {
    const Region& known = *entries_[id].region;
    if (known.type() == region.type() && known.strided().walks_like(region.strided())) {
      return id;
    }
  }
  return std::nullopt;
}

RegionId Aliases::add(const Region& region) {
  entries_.push_back({&region});
  return by_address_.emplace(region.address(), entries_.size() - 1)->second;
}

std::size_t Aliases::version_at(std::size_t assignment, RegionId id) const {
  const std::vector<std::size_t>& writers = entries_[id].writers;
  return static_cast<std::size_t>(std::ranges::lower_bound(writers, assignment) - writers.begin());
}

}  // namespace lazuli::detail
