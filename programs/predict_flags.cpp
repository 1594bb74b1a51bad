#include <CLI/CLI.hpp>

#include "predict_flags.hpp"

PredictFlags parse(int argc, char** argv) {
  PredictFlags flags;
  CLI::App app("Evaluates a saved model at the points of a file, on all devices of all ranks.",
               "pinn-predict");
  app.add_option("MODEL", flags.model, "A saved model or a checkpoint")->required();
  app.add_option("POINTS", flags.points, "CSV or HDF5, with a row for each point")->required();
  app.add_option("OUT", flags.out, "The file to write: .csv, .h5 or .hdf5")->required();
  app.add_option("--columns", flags.columns,
                 "The columns or datasets of the coordinates, as in x,t")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--gradient", flags.gradient, "Also write the gradient of each output");
  app.add_flag("--laplacian", flags.laplacian, "Also write the Laplacian of each output");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {.exit_status = 0, .message = app.help()};
  } catch (const CLI::ParseError& error) {
    return {.exit_status = 2,
            .message = std::string("pinn-predict: ") + error.what() + "; see --help\n"};
  }
  return flags;
}
