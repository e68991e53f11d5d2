#include <lazuli/codegen/skeletons/common/launch_builder.hpp>

#include <lazuli/codegen/steps/sparse_rows.hpp>
#include <lazuli/core/error.hpp>

#include <set>

namespace lazuli::detail {
namespace {

Index round_up(Index size, Index step) { return device::divide_up(size, step) * step; }

// A failed assertion shows wherever NVRTC runs, with or without a GPU.
std::string layout_checks(const std::vector<KernelParameter>& parameters) {
  std::string checks;
  std::set<std::string> checked;
  for (const auto& [type, name, fields, bytes] : parameters) {
    if (type != fields.front().type && checked.insert(type).second) {
      checks += text("static_assert(is_made_of<", type, ", ", bytes);
      for (const Field& field : fields) {
        checks += ", " + field.type;
      }
      checks += ">);\n";
    }
  }
  return checks;
}

// Appends a header after those that it includes, unless it is there already.
void include(std::string_view name, std::set<std::string_view>& included, std::string& source) {
  if (!included.insert(name).second) {
    return;
  }
  const DeviceHeader header = device_header(name);
  for (const std::string_view dependency : header.includes) {
    include(dependency, included, source);
  }
  source += header.text;
}

}  // namespace

std::string type_name(ElementType type) {
  constexpr std::array names{"float",   "double",   "Complex<float>", "Complex<double>",
                             "Float16", "BFloat16", "Index",          "bool"};
  static_assert(names.size() == element_sizes.size());
  return names[static_cast<std::size_t>(type)];
}

const char* triangle_name(Triangle triangle) { return triangle == upper ? "Upper" : "Lower"; }

std::vector<Field> fields_of(const Address& origin, device::IndexMap map, device::Band band) {
  return {origin,    map.row_stride, map.col_stride, map.stride_growth,
          band.rows, band.cols,      band.below,     band.above};
}

std::vector<Field> fields_of(const SparseRows& rows) {
  return {address_of(rows, SparseArray::Part::starts), address_of(rows, SparseArray::Part::cols)};
}

std::vector<Field> fields_of(const SparseRows& rows, const Address& values) {
  std::vector<Field> fields = fields_of(rows);
  fields.emplace_back(values);
  return fields;
}

std::vector<Field> fields_of(const ArrayRef& array) {
  const Index down = array.strided.row_stride;
  const Index across = array.strided.col_stride;
  if (array.is_counter()) {
    return {array.address.offset / size_of(array.type), down, across};
  }
  if (!array.lookup) {
    return {array.address, down, across};
  }
  std::vector<Field> fields = array.lookup->scheme == StorageScheme::sparse
                                  ? fields_of(array.lookup->rows, array.address)
                                  : fields_of(array.address, array.lookup->map, array.lookup->band);
  fields.insert(fields.begin(), {array.lookup->first, down, across});
  return fields;
}

void LaunchBuilder::add(std::string name, const Coefficient& number, ElementType type) {
  add(std::move(name), Field(type_name(type), size_of(type), TypedNumber{number, type}));
}

void LaunchBuilder::add(std::string type, std::string name, std::vector<Field> fields) {
  Index end = 0;
  Index alignment = 1;
  for (Field& field : fields) {
    field.offset = round_up(end, field.bytes);
    end = field.offset + field.bytes;
    alignment = std::max(alignment, field.bytes);
  }
  parameters_.push_back(
      {std::move(type), std::move(name), std::move(fields), round_up(end, alignment)});
}

Launch LaunchBuilder::finish(const Grid& grid, const Machine& machine) const {
  if (grid.shared_bytes > machine.shared_bytes) {
    throw DeviceError(text("[kernel] ", headers_.front(), " needs ", grid.shared_bytes,
                           " bytes of shared memory, and this GPU has ", machine.shared_bytes));
  }
  std::string list;
  for (const KernelParameter& parameter : parameters_) {
    list += text(list.empty() ? "" : ",\n    ", parameter.type, ' ', parameter.name);
  }
  const std::string bounds =
      text(grid.cluster_blocks > 1 ? text("__cluster_dims__(", grid.cluster_blocks, ") ") : "",
           "__launch_bounds__(", grid.threads,
           grid.resident_blocks ? text(", ", *grid.resident_blocks) : "", ')');
  const std::string rest = text('(', list, ") {\n", body_, "}\n");
  const std::string name =
      text("lazuli_", headers_.front(), '_', std::hex, std::hash<std::string>{}(bounds + rest));
  const std::string definition =
      text("extern \"C\" __global__ void ", bounds, '\n', name, rest, layout_checks(parameters_));
  return {{name, headers_, definition}, grid, parameters_};
}

std::string translation_unit(std::span<const KernelText> kernels) {
  if (kernels.empty()) {
    return {};
  }
  std::string source = "#define LAZULI_KERNEL\n";
  std::set<std::string_view> printed;
  for (const KernelText& kernel : kernels) {
    for (const std::string_view header : kernel.headers) {
      include(header, printed, source);
    }
  }
  source += "\nnamespace lazuli::detail::device {\n";
  for (const KernelText& kernel : kernels) {
    if (printed.insert(kernel.name).second) {
      source += '\n' + kernel.definition;
    }
  }
  return source + "\n}  // namespace lazuli::detail::device\n";
}

}  // namespace lazuli::detail
