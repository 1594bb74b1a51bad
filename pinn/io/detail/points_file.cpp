#include <algorithm>
#include <numeric>
#include <optional>
#include <stdexcept>

#include <ATen/ops/cat.h>
#include <ATen/ops/isfinite.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/io/detail/csv.hpp>
#include <pinn/io/detail/hdf5.hpp>
#include <pinn/io/detail/header.hpp>
#include <pinn/io/detail/points_file.hpp>

namespace pinn::detail {
namespace {

using Texts = std::vector<std::string>;

constexpr Names<bool, 3> is_csv_ending{{{".csv", true}, {".h5", false}, {".hdf5", false}}};

bool is_csv(const std::filesystem::path& path) {
  return value_named(is_csv_ending, path.extension().string(), "ending of the output file");
}

Tensor points_in(const CsvTable& table, std::optional<int> dim, Texts names) {
  if (names.empty() && dim) names = usual_names(*dim, table.names());
  std::vector<std::size_t> columns(names.empty() ? table.width() : 0);
  std::iota(columns.begin(), columns.end(), 0);
  for (const std::string& name : names) columns.push_back(table.column(name));
  if (dim && std::ssize(columns) != *dim) {
    throw std::runtime_error(fmt::format("gives {}, but the model takes {}; choose with --columns",
                                         counted(std::ssize(columns), "column"), *dim));
  }
  return to_tensor(table.read(columns), at::kDouble);
}

Tensor points_in(const Hdf5Reader& file, std::optional<int> dim, Texts names) {
  const Texts present = file.names();
  if (names.empty() && dim) names = usual_names(*dim, present);
  if (names.empty() && place_of("x", present)) names = {"x"};
  if (names.empty() && present.size() == 1) names = present;
  if (names.empty()) {
    throw std::runtime_error(fmt::format("has the datasets {}; choose with --columns", present));
  }
  std::vector<Tensor> parts;
  for (const std::string& name : names) {
    const std::optional<std::size_t> place = place_of(name, present);
    const Tensor values = file.numbers(place ? present[*place] : name).to(at::kDouble);
    parts.push_back(values.dim() == 1 ? values.unsqueeze(1) : values);
    if (parts.back().dim() != 2 || parts.back().size(0) != parts.front().size(0)) {
      throw std::runtime_error(fmt::format("has \"{}\" of shape {}, but needs a row for each point",
                                           name, shape_of(values)));
    }
  }
  Tensor points = at::cat(parts, 1);
  if (dim && points.size(1) != *dim) {
    throw std::runtime_error(
        fmt::format("gives points of shape {}, but the model takes (N, {}); choose with --columns",
                    shape_of(points), *dim));
  }
  if (const Tensor bad = at::isfinite(points).all(1).logical_not().nonzero(); bad.numel() > 0) {
    throw std::runtime_error(
        fmt::format("has a number that is not finite in row {}", bad[0].item<std::int64_t>()));
  }
  return points;
}

/// Formats the quantities as CSV. Each number has the fewest digits that read back as the same one.
std::string csv_of(const std::vector<Quantity>& quantities) {
  fmt::memory_buffer text;
  const auto out = std::back_inserter(text);
  const auto end_line = [&] { text[text.size() - 1] = '\n'; };
  std::vector<Tensor> matrices;
  for (const Quantity& quantity : quantities) {
    fmt::format_to(out, "{},", fmt::join(quantity.column_names, ","));
    matrices.push_back(quantity.values.contiguous());
  }
  end_line();
  for (std::int64_t row = 0; row < matrices.front().size(0); ++row) {
    for (const Tensor& matrix : matrices) {
      with_number_type(matrix, [&]<class T>(T) {
        const T* first = matrix.const_data_ptr<T>() + row * matrix.size(1);
        fmt::format_to(out, "{},", fmt::join(first, first + matrix.size(1), ","));
      });
    }
    end_line();
  }
  return fmt::to_string(text);
}

}  // namespace

Tensor read_points(const std::filesystem::path& path, std::optional<int> dim, const Texts& names) {
  return naming_file(path, [&] {
    require_readable(path);
    if (is_hdf5(path)) return points_in(Hdf5Reader(path, {}), dim, names);
    return points_in(CsvTable(contents_of(path)), dim, names);
  });
}

void require_known_ending(const std::filesystem::path& path) { static_cast<void>(is_csv(path)); }

void write_quantities(const std::filesystem::path& path, const std::vector<Quantity>& quantities) {
  if (is_csv(path)) {
    write_atomically(path, csv_of(quantities));
    return;
  }
  Hdf5Writer file(path, {"pinn prediction", 1});
  for (const Quantity& quantity : quantities) {
    file.add_array(quantity.name, quantity.values);
    file.set_texts(quantity.name + "_columns", quantity.column_names);
  }
  file.commit();
}

}  // namespace pinn::detail
