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

}  // namespace

void save_array(const std::filesystem::path& path, const Region& array, Rank rank) {
  const Communicator* group = array.placement().group();
  require_one_path(path, group);
  const FileFormat format = format_of(path, rank);
  const ElementType type = array.type();
  if (format == FileFormat::csv && array.shape().empty()) {
    refuse_file(path, text("CSV cannot hold the shape of an empty ", array.shape(),
                           " array; save it as .npy or .mtx"));
  }
  if (format != FileFormat::npy) {
    const bool is_csv = format == FileFormat::csv;
    const Region host = tight_on_host(array, text_type(type), is_csv ? row_major : col_major);
    return write_once(path, group, [&](OutputFile& file) {
      is_csv ? write_csv(host, file) : write_matrix_market(host, file);
    });
  }
  // NumPy has no bfloat16.
  const Region host =
      tight_on_host(array, type == ElementType::bfloat16 ? ElementType::float32 : type,
                    rank == Rank::matrix ? array.layout() : row_major,
                    placement_for(rank, Device::cpu().split_over(group)));
  group != nullptr
      ? write_together(path, host, rank)
      : write_once(path, group, [&](OutputFile& file) { write_npy(host, rank, file); });
}

bool save_sparse(const std::filesystem::path& path, const SharedSparse& matrix, ElementType type) {
  const Communicator* group = matrix->split() != nullptr ? matrix->split()->rows.group : nullptr;
  require_one_path(path, group);
  if (format_of(path, Rank::matrix) != FileFormat::mtx) {
    return false;
  }
  const SharedSparse host = placed(matrix, Device::cpu());
  write_once(path, group, [&](OutputFile& file) { write_matrix_market(*host, type, file); });
  return true;
}

}  // namespace lazuli::detail
