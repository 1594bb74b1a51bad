#include <pinn/io/detail/checkpoint_file.hpp>
#include <pinn/io/detail/model_file.hpp>

namespace pinn::detail {
namespace {

constexpr std::string_view state_prefix = "state.";

Hdf5Reader open(const std::filesystem::path& path) {
  if (!is_sealed(path)) throw DamagedCheckpoint(path.string() + ' ' + broken_seal);
  return naming_file(path, [&] { return Hdf5Reader(path, {checkpoint_format}); });
}

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const Network& network,
                      const Geometry& geometry, const std::string& settings, const State& state) {
  Hdf5Writer file(path, checkpoint_format);
  add_network(file, network, geometry);
  file.set_text("settings", settings);
  for (const auto& [name, values] : state.arrays) {
    file.add_array(std::string(state_prefix) + name, values);
  }
  file.commit(Seal::yes);
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path)
    : path_(path), file_(open(path)) {}

std::string CheckpointReader::settings() const {
  return naming_file(path_, [&] { return file_.text("settings"); });
}

State CheckpointReader::state(const FNN& fnn) const {
  State whole = state();
  whole.put("parameters",
            naming_file(path_, [&] { return read_network_like(fnn, file_).parameters(); }));
  return whole;
}

State CheckpointReader::state() const {
  return naming_file(path_, [&] {
    State state;
    for (const std::string& name : file_.names()) {
      if (!name.starts_with(state_prefix)) continue;
      state.put(name.substr(state_prefix.size()), file_.numbers(name));
    }
    return state;
  });
}

}  // namespace pinn::detail
