#include <lazuli/io/files.hpp>

#include <lazuli/codegen/runtime/transfer.hpp>
#include <lazuli/core/sparse/split.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/io/formats.hpp>
#include <lazuli/io/numerals.hpp>

namespace lazuli::detail {
namespace {

Region tight_on_host(const Region& array, ElementType type, Layout layout,
                     Device host = Device::cpu()) {
  const bool is_ready = array.placement() == Device::cpu() && array.type() == type &&
                        is_tight(array.strided(), layout);
  Region copy = is_ready ? array.seen_as(array.strided(), layout)
                         : Region::uninitialised(array.shape(), type, layout, host);
  // Even with nothing to copy, it reports a deferred failure and refuses a capture.
  read_on_host(array, copy);
  return copy;
}

// In a group, it is the first rank that writes.
void write_once(const std::filesystem::path& path, const Communicator* group,
                const std::function<void(OutputFile&)>& write) {
  const auto all = [&] {
    if (group == nullptr || group->rank == 0) {
      OutputFile file(path);
      write(file);
      file.commit();
    }
  };
  group != nullptr ? group->on_every_rank(all) : all();
}

// The file gets its name only once every rank's part has reached the disk.
void write_together(const std::filesystem::path& path, const Region& array, Rank rank) {
  const Communicator& group = *array.placement().group();
  std::optional<OutputFile> file;
  group.on_every_rank([&] {
    if (group.rank == 0) {
      file.emplace(path);
    }
  });
  const std::string draft = group.broadcast(file ? file->draft().string() : "", 0);
  group.on_every_rank([&] {
    write_npy(array, rank, file ? *file : file.emplace(path, draft));
    file.value().close();
  });
  group.on_every_rank([&] {
    if (group.rank == 0) {
      file.value().commit();
    }
  });
}

void require_one_path(const std::filesystem::path& path, const Communicator* group) {
  if (group != nullptr) {
    group->on_every_rank_alike([&] { return std::filesystem::hash_value(path); });
  }
}

// NumPy has no bfloat16.
Region as_numpy_has_it(const Region& array, Rank rank, Device host) {
  const ElementType type = array.type();
  return tight_on_host(array, type == ElementType::bfloat16 ? ElementType::float32 : type,
                       rank == Rank::matrix ? array.layout() : row_major, host);
}

const Communicator* group_of(const SparseMatrix& matrix) {
  return matrix.split() != nullptr ? matrix.split()->rows.group : nullptr;
}

constexpr const char* numpys_first_name = "arr_0";

}  // namespace

void save_archive(const std::filesystem::path& path, std::span<const Named> values) {
  if (format_of(path, Rank::matrix) != FileFormat::npz) {
    refuse_file(path, "only a .npz archive has arrays with names");
  }
  const Communicator* group = nullptr;
  std::vector<Named> on_host(values.begin(), values.end());
  for (auto& [name, value] : on_host) {
    if (auto* array = std::get_if<Named::Array>(&value)) {
      group = group != nullptr ? group : array->region.placement().group();
      array->region = as_numpy_has_it(array->region, array->rank, Device::cpu());
    } else {
      auto& matrix = std::get<SharedSparse>(value);
      group = group != nullptr ? group : group_of(*matrix);
      matrix = placed(matrix, Device::cpu());
    }
  }
  require_one_path(path, group);
  write_once(path, group, [&](OutputFile& file) { write_npz(on_host, file); });
}

void save_array(const std::filesystem::path& path, const Region& array, Rank rank) {
  const Communicator* group = array.placement().group();
  require_one_path(path, group);
  const FileFormat format = format_of(path, rank);
  if (format == FileFormat::npz) {
    return save_archive(path, std::array{Named{numpys_first_name, Named::Array{array, rank}}});
  }
  if (format == FileFormat::npy) {
    const Region host =
        as_numpy_has_it(array, rank, placement_for(rank, Device::cpu().split_over(group)));
    return group != nullptr
               ? write_together(path, host, rank)
               : write_once(path, group, [&](OutputFile& file) { write_npy(host, rank, file); });
  }
  if (is_table(format) && array.shape().empty()) {
    refuse_file(path, text("a table cannot hold the shape of an empty ", array.shape(),
                           " array; save it as .npy or .mtx"));
  }
  const Region host =
      tight_on_host(array, text_type(array.type()), is_table(format) ? row_major : col_major);
  write_once(path, group, [&](OutputFile& file) {
    is_table(format) ? write_csv(host, format == FileFormat::commas ? ',' : '\t', file)
                     : write_matrix_market(host, file);
  });
}

bool save_sparse(const std::filesystem::path& path, const SharedSparse& matrix, ElementType type) {
  const Communicator* group = group_of(*matrix);
  require_one_path(path, group);
  const FileFormat format = format_of(path, Rank::matrix);
  if (format == FileFormat::npz) {
    save_archive(path, std::array{Named{numpys_first_name, matrix}});
    return true;
  }
  if (format != FileFormat::mtx) {
    return false;
  }
  const SharedSparse host = placed(matrix, Device::cpu());
  write_once(path, group, [&](OutputFile& file) { write_matrix_market(*host, type, file); });
  return true;
}

}  // namespace lazuli::detail
