// An archive has a .npy member for each array. A sparse matrix that is alone lies as SciPy expects
// it, with its name as the archive's comment. Beside other values, "name/" begins its members'
// names.
#include <lazuli/io/formats.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/numerals.hpp>
#include <lazuli/io/numpy/npy_header.hpp>
#include <lazuli/io/numpy/scipy_sparse.hpp>

#include <algorithm>
#include <set>

namespace lazuli::detail {
namespace {

constexpr std::string_view npy_extension = ".npy";

std::set<std::string> names_in(const ZipReader& archive) {
  if (scipy::has_sparse(archive, "")) {
    return {archive.comment()};
  }
  std::set<std::string> names;
  for (const auto& [member, place] : archive.members()) {
    if (member.ends_with(npy_extension)) {
      const std::size_t slash = member.rfind('/');
      const bool is_of_sparse =
          slash != std::string::npos && scipy::has_sparse(archive, member.substr(0, slash + 1));
      names.insert(member.substr(0, is_of_sparse ? slash : member.size() - npy_extension.size()));
    }
  }
  return names;
}

std::string listed(const std::set<std::string>& names) {
  constexpr std::size_t longest = 200;
  std::string list;
  for (const std::string& name : names) {
    if (list.size() > longest) {
      return list + " and more";
    }
    list += text(list.empty() ? "" : ", ", excerpt(name));
  }
  return list.empty() ? "none" : list;
}

std::string chosen_name(const ZipReader& archive, const std::optional<std::string>& wanted) {
  const std::set<std::string> names = names_in(archive);
  if (wanted && !names.contains(*wanted) && !archive.members().contains(*wanted + ".npy")) {
    archive.fail(text("it has no array called ", excerpt(*wanted), "; it has ", listed(names)));
  }
  if (!wanted && names.size() != 1) {
    archive.fail(
        text("name one of its arrays, as in load<A>(path, \"x\"); it has ", listed(names)));
  }
  return wanted ? *wanted : *names.begin();
}

// Other programs unpack an archive's members to files of their names.
void check_names(std::span<const Named> values, const OutputFile& file) {
  constexpr std::size_t longest = 200;
  const auto is_barred = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
  std::set<std::string_view> names;
  for (const auto& [name, value] : values) {
    if (name.empty() || name.size() > longest || name == "." || name == ".." ||
        std::ranges::any_of(name, is_barred)) {
      refuse_file(file.name(), text(excerpt(name), " cannot name an array: use 1 to ", longest,
                                    " bytes that are not a path, and no control characters"));
    }
    if (!names.insert(name).second) {
      refuse_file(file.name(), text("two arrays are called ", excerpt(name)));
    }
  }
}

}  // namespace

std::variant<Region, SharedSparse> read_npz(const FileSource& source, ElementType type, Rank rank) {
  const ZipReader archive(source.path);
  const std::string name = chosen_name(archive, source.name);
  const bool is_lone_sparse = scipy::has_sparse(archive, "") && name == archive.comment();
  if (!is_lone_sparse && archive.members().contains(name + ".npy")) {
    InputFile file = archive.open(name + ".npy");
    return read_npy(file, type, rank).own;
  }
  return scipy::read_sparse(archive, is_lone_sparse ? "" : name + '/',
                            is_blas_type(type) ? type : ElementType::float64);
}

void write_npz(std::span<const Named> values, OutputFile& file) {
  check_names(values, file);
  std::vector<ZipMember> members;
  std::string comment;
  for (const auto& [name, value] : values) {
    if (const auto* array = std::get_if<Named::Array>(&value)) {
      const Region& region = array->region;
      members.push_back(
          {name + ".npy",
           npy::header_for(region, array->rank),
           {region.first(), static_cast<std::size_t>(bytes_for(region.shape(), region.type()))}});
    } else {
      comment = values.size() == 1 ? name : "";
      std::ranges::move(
          scipy::members_of(*std::get<SharedSparse>(value), values.size() == 1 ? "" : name + '/'),
          std::back_inserter(members));
    }
  }
  write_zip(members, comment, file);
}

}  // namespace lazuli::detail
