// The files of a training, and how they keep what earlier runs have made.
#pragma once

#include <functional>

#include "output.hpp"

namespace cli {

struct RunFileNames {
    std::string model;
    /// The paths of the log and the plot; empty for the usual names beside the model.
    std::string log;
    std::string plot;

    [[nodiscard]] std::string checkpoint() const { return model + ".checkpoint"; }
};

/// A training's output files. Of all ranks, only the one that writes has them.
class RunFiles {
public:
    /// @throws UsageError if two names mean one file, runeline::FileError as `Output` does.
    RunFiles(const RunFileNames& names, const std::vector<GivenArgument>& given);

    /// Gives an earlier run's checkpoint, and its model, another name under which it can be resumed.
    void set_earlier_run_aside(bool finished) const;

    /// Copies the model that is there to another name, unless an earlier run has.
    void keep_model() const;

    /// Calls `save` with the path, after keeping any model there but the last that this run saved.
    void save_model(const std::function<void(const std::string&)>& save);

    /// Whether the model that this run saved last is gone, or another stands in its place.
    [[nodiscard]] bool has_lost_model() const;

    const Output model;
    const Output checkpoint;
    const Output log;
    const Output plot;
    /// A hash of the model that this run saved last, or empty. A checkpoint carries it.
    std::string saved_model;

private:
    /// "m.old", "m.old2" and so on, from 1.
    [[nodiscard]] std::string old_name(int number) const;
    /// Calls `use` with the first of those names that is free for a model and a checkpoint, and returns it.
    std::string with_unused_old_name(const std::function<void(const std::string&)>& use) const;
};

}  // namespace cli
