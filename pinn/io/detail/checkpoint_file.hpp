// The checkpoint: a saved model, and the state of its run. docs/files.md describes the format.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include <pinn/detail/state.hpp>
#include <pinn/io/detail/hdf5.hpp>
#include <pinn/prediction/network.hpp>

namespace pinn::detail {

void write_checkpoint(const std::filesystem::path& path, const Network& network,
                      const Geometry& geometry, const std::string& settings, const State& state);

class DamagedCheckpoint : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads a checkpoint file. Its errors name the file.
class CheckpointReader {
 public:
  /// Throws `DamagedCheckpoint` unless every byte is as it was written.
  explicit CheckpointReader(const std::filesystem::path& path);

  [[nodiscard]] std::string settings() const;
  /// Returns the state of the run, without the weights.
  [[nodiscard]] State state() const;
  /// Returns the state of the run, with the weights as "parameters". The saved network must match
  /// `fnn`.
  [[nodiscard]] State state(const FNN& fnn) const;

 private:
  std::filesystem::path path_;
  Hdf5Reader file_;
};

}  // namespace pinn::detail
