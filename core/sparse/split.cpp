#include <lazuli/core/sparse/split.hpp>

#include <lazuli/core/sparse/triplets.hpp>

#include <array>
#include <atomic>
#include <cstring>
#include <numeric>

namespace lazuli::detail {
namespace {

int owner_of(Index line, const Starts& starts) {
  return static_cast<int>(std::ranges::upper_bound(starts, line) - starts.begin()) - 1;
}

SharedSparse measured_on_host(const CsrArrays& arrays, Device device) {
  return std::make_shared<const SparseMatrix>(arrays.on(device), sparsity_on_host(arrays));
}

// For each rank, the first of its columns that these rows meet, and how many follow up to the last.
std::vector<Index> columns_met_by(const CsrArrays& rows, const Starts& columns) {
  std::vector<Index> runs(2 * (columns.size() - 1));
  for (const Index j : std::span(ints_of(rows.cols), rows.nonzeros())) {
    Index* const run = &runs[Index{2} * owner_of(j, columns)];
    const Index end = std::max(run[0] + run[1], j + 1);
    run[0] = run[1] == 0 ? j : std::min(run[0], j);
    run[1] = end - run[0];
  }
  return runs;
}

Halo halo_of(const CsrArrays& rows, const Starts& columns, const Communicator& group) {
  const std::vector<Index> all = group.of_every_rank(columns_met_by(rows, columns));
  const auto met = [&](Index by, Index of) {
    return Run{all[2 * (by * group.size + of)], all[2 * (by * group.size + of) + 1]};
  };
  Halo halo;
  for (int peer = 0; peer < group.size; ++peer) {
    if (met(group.rank, peer).count > 0) {
      halo.needed.push_back({peer, met(group.rank, peer)});
    }
    if (peer != group.rank && met(peer, group.rank).count > 0) {
      halo.given.push_back({peer, met(peer, group.rank)});
    }
  }
  return halo;
}

CsrArrays with_near_columns(const CsrArrays& rows, const Starts& columns, const Halo& halo) {
  std::vector<Index> shifts(columns.size());
  Index count = 0;
  for (const auto& [peer, lines] : halo.needed) {
    shifts[peer] = std::exchange(count, count + lines.count) - lines.first;
  }
  CsrArrays near = rows;
  near.shape.cols = std::max<Index>(count, 1);
  near.cols = Region::uninitialised(rows.cols.shape(), int32_storage, col_major, Device::cpu());
  std::ranges::transform(std::span(ints_of(rows.cols), rows.nonzeros()), ints_of(near.cols),
                         [&](int j) { return static_cast<int>(j + shifts[owner_of(j, columns)]); });
  return near;
}

// The longest column is only bounded.
Sparsity sparsity_of_all(Shape shape, const Sparsity& own, const Communicator& group) {
  const std::vector<Index> facts = group.of_every_rank(std::array{
      own.nonzeros, own.longest_row, own.longest_col, own.is_stencil ? own.nonzeros : 0});
  Sparsity all{shape};
  Index in_stencils = 0;
  for (auto of_rank = facts.begin(); of_rank != facts.end(); of_rank += 4) {
    all.nonzeros += of_rank[0];
    all.longest_row = std::max(all.longest_row, of_rank[1]);
    all.longest_col += of_rank[2];
    in_stencils += of_rank[3];
  }
  all.is_stencil = in_stencils > all.nonzeros / 2;
  return all;
}

// own_rows() gives them on the host.
SharedSparse from_own_rows(Shape shape, Device placement,
                           const std::function<CsrArrays()>& own_rows) {
  static std::atomic<std::uint64_t> made = 0;
  const Communicator& group = *placement.group();
  const Device device = placement.split_over(nullptr);
  const Starts columns = RankRuns{&group, shape.cols}.starts();
  auto split = std::make_shared<SplitSparse>(SplitSparse{{&group, shape.rows}, {}, {}, {}, ++made});
  std::optional<CsrArrays> rows;
  group.on_every_rank([&] { rows = own_rows(); });
  split->halo = halo_of(rows.value(), columns, group);
  group.on_every_rank([&] {
    split->own_rows = measured_on_host(rows.value(), device);
    CsrArrays near = with_near_columns(rows.value(), columns, split->halo);
    const Sparsity sparsity = sparsity_on_host(near);
    near.starts = split->own_rows->arrays().starts;
    near.values = split->own_rows->arrays().values;
    split->near_columns = std::make_shared<const SparseMatrix>(near.on(device), sparsity);
  });
  return std::make_shared<const SparseMatrix>(
      split, sparsity_of_all(shape, split->own_rows->sparsity(), group));
}

CsrArrays rows_of(const CsrArrays& all, Run run) {
  const int* const starts = ints_of(all.starts) + run.first;
  const Index count = starts[run.count] - starts[0];
  const ElementType type = all.values.type();
  CsrArrays own = CsrArrays::with_room({std::max<Index>(run.count, 1), all.shape.cols}, count, type,
                                       Device::cpu());
  std::transform(starts, starts + run.count + 1, ints_of(own.starts),
                 [&](int start) { return start - starts[0]; });
  std::copy_n(ints_of(all.cols) + starts[0], count, ints_of(own.cols));
  std::copy_n(all.values.first() + starts[0] * size_of(type), count * size_of(type),
              own.values.first());
  return own;
}

// On the host.
SharedSparse gathered(const SparseMatrix& matrix) {
  const SplitSparse& split = *matrix.split();
  const Communicator& group = *split.rows.group;
  const Sparsity& sparsity = matrix.sparsity();
  const ElementType type = split.own_rows->arrays().values.type();
  const Starts rows = split.rows.starts();
  group.require_all_at(Communicator::Point::gathering);
  Starts entries = group.of_every_rank(std::array{split.own_rows->sparsity().nonzeros});
  entries.push_back(0);
  std::exclusive_scan(entries.begin(), entries.end(), entries.begin(), Index{0});
  std::optional<CsrArrays> room;
  group.on_every_rank([&] {
    check_sparse_size(sparsity.shape, sparsity.nonzeros);
    const CsrArrays& all =
        room.emplace(CsrArrays::with_room(sparsity.shape, sparsity.nonzeros, type, Device::cpu()));
    const CsrArrays own = split.own_rows->arrays().on(Device::cpu());
    const Index first = entries[group.rank];
    std::transform(ints_of(own.starts) + 1, ints_of(own.starts) + 1 + split.rows.own().count,
                   ints_of(all.starts) + 1 + rows[group.rank],
                   [&](int end) { return static_cast<int>(first + end); });
    std::copy_n(ints_of(own.cols), own.nonzeros(), ints_of(all.cols) + first);
    std::copy_n(own.values.first(), own.nonzeros() * size_of(type),
                all.values.first() + first * size_of(type));
  });
  const CsrArrays& all = room.value();
  const auto gather = [](void* data, Index bytes_of_each, const Starts& starts) {
    return Message{.passing = Passing::gather,
                   .data = data,
                   .bytes = starts.back() * bytes_of_each,
                   .starts = starts};
  };
  if (sparsity.nonzeros > 0) {
    group.exchange(std::array{gather(ints_of(all.starts) + 1, sizeof(int), rows),
                              gather(all.cols.first(), sizeof(int), entries),
                              gather(all.values.first(), size_of(type), entries)});
  }
  return measured_on_host(all, Device::cpu());
}

// Triplets in the order of the ranks that they go to, or come from.
struct Parcels {
  Parcels(Starts its_starts, ElementType type)
      : starts(std::move(its_starts)),
        rows(starts.back()),
        cols(starts.back()),
        values(starts.back() * size_of(type)) {}

  void add_messages(Passing passing, ElementType type, std::vector<Message>& messages) {
    for (int peer = 0; peer + 1 < std::ssize(starts); ++peer) {
      const Run run = run_of(starts, peer);
      const auto add = [&](void* all, Index size) {
        messages.push_back(
            {passing, static_cast<std::byte*>(all) + run.first * size, run.count * size, {}, peer});
      };
      add(rows.data(), sizeof(Index));
      add(cols.data(), sizeof(Index));
      add(values.data(), size_of(type));
    }
  }

  Starts starts;
  std::vector<Index> rows;
  std::vector<Index> cols;
  std::vector<std::byte> values;
};

// Their rows count from the first that their rank has.
Parcels sorted_by_rank(const Triplets& own, Index first_triplet, const Starts& rows) {
  Starts starts(rows.size());
  for (std::size_t k = 0; k < own.rows.size(); ++k) {
    check_triplet(first_triplet + static_cast<Index>(k), own.rows[k], own.cols[k], own.shape);
    ++starts[owner_of(own.rows[k], rows)];
  }
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
  Parcels sorted(starts, own.type);
  const Index size = size_of(own.type);
  for (Index k = 0; k < std::ssize(own.rows); ++k) {
    const int owner = owner_of(own.rows[k], rows);
    const Index place = starts[owner]++;
    sorted.rows[place] = own.rows[k] - rows[owner];
    sorted.cols[place] = own.cols[k];
    std::copy_n(own.values.begin() + k * size, size, sorted.values.begin() + place * size);
  }
  return sorted;
}

}  // namespace

SharedSparse placed(const SharedSparse& matrix, Device device) {
  const SplitSparse* split = matrix->split();
  if (split != nullptr && split->rows.group == device.group()) {
    return from_own_rows(matrix->sparsity().shape, device,
                         [&] { return split->own_rows->arrays().on(Device::cpu()); });
  }
  const SharedSparse whole = split != nullptr ? gathered(*matrix) : matrix;
  if (device.group() == nullptr) {
    return std::make_shared<const SparseMatrix>(whole->arrays().on(device), whole->sparsity());
  }
  const Shape shape = whole->sparsity().shape;
  return from_own_rows(shape, device, [&] {
    return rows_of(whole->arrays().on(Device::cpu()), RankRuns{device.group(), shape.rows}.own());
  });
}

SharedSparse on_every_rank(const SharedSparse& matrix) {
  return matrix->split() != nullptr ? placed(matrix, matrix->extent().device) : matrix;
}

SharedSparse from_split_triplets(const Triplets& own, Index first_triplet, Device device) {
  const Communicator& group = *device.group();
  const RankRuns rows{&group, own.shape.rows};
  std::optional<Parcels> sent;
  group.on_every_rank([&] { sent = sorted_by_rank(own, first_triplet, rows.starts()); });
  const std::vector<Index> all_starts = group.of_every_rank(sent.value().starts);
  Starts starts{0};
  for (Index peer = 0; peer < group.size; ++peer) {
    const Index* const for_this_rank = &all_starts[peer * (group.size + 1) + group.rank];
    starts.push_back(starts.back() + for_this_rank[1] - for_this_rank[0]);
  }
  std::optional<Parcels> received;
  group.on_every_rank([&] { received.emplace(starts, own.type); });
  std::vector<Message> messages;
  received.value().add_messages(Passing::receive, own.type, messages);
  sent.value().add_messages(Passing::send, own.type, messages);
  group.exchange(messages);
  return from_own_rows(own.shape, device, [&] {
    const Parcels& here = received.value();
    return compressed({{std::max<Index>(rows.own().count, 1), own.shape.cols},
                       own.type,
                       here.rows,
                       here.cols,
                       here.values});
  });
}

}  // namespace lazuli::detail
