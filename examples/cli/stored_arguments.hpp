// The arguments of a training as its checkpoint keeps them, so that --resume needs none repeated.
#pragma once

#include "command.hpp"
#include "runeline/io/checkpoint.hpp"

namespace cli {

/// Adds them to the notes, with paths that hold in any working folder.
void store_arguments(const std::vector<GivenArgument>& given, const std::string& checkpoint,
                     runeline::CheckpointNotes& notes);

class StoredArguments {
public:
    /// Files that have moved along with the checkpoint are found in their new place.
    /// @throws runeline::InvalidInput if the notes are damaged.
    StoredArguments(const runeline::CheckpointNotes& notes, const std::string& checkpoint);

    /// The stored arguments that `given` leaves open.
    [[nodiscard]] std::vector<GivenArgument> missing_from(const std::vector<GivenArgument>& given) const;

    /// "--epochs 20 (was 10), --seed 1 (was not given)", or an empty text.
    [[nodiscard]] std::string changes_in(const std::vector<GivenArgument>& given) const;

private:
    /// The run's arguments; none if the checkpoint does not hold them.
    std::optional<std::vector<GivenArgument>> stored_;
};

}  // namespace cli
