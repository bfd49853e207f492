// The processes that train together when mpirun starts the tool.
#pragma once

#include <cstdlib>
#include <span>

#include "runeline/cpu/device.hpp"
#include "runeline/train/communicator.hpp"
#include "runeline/train/patience.hpp"

namespace cli {

struct Ranks {
    runeline::Communicator<runeline::Cpu> on_cpu;
    /// Among the ranks on this machine.
    int local_rank = 0;
    /// Copies rank 0's bytes to all ranks.
    std::function<void(std::span<std::byte>)> broadcast;
    runeline::Patience patience = runeline::default_rank_timeout;

    [[nodiscard]] int rank() const { return on_cpu.rank(); }
    [[nodiscard]] int ranks() const { return on_cpu.ranks(); }
};

/// Open MPI's launcher sets the first variable, and MPICH's the second.
inline bool is_one_of_several_ranks() {
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
        if (const char* size = std::getenv(variable); size != nullptr && std::string_view(size) != "1") {
            return true;
        }
    }
    const char* slurm_tasks = std::getenv("SLURM_STEP_NUM_TASKS");
    return std::getenv("PMIX_RANK") != nullptr && slurm_tasks != nullptr && std::string_view(slurm_tasks) != "1";
}

/// Defined by mpi_ranks.cpp, or by no_mpi_ranks.cpp in a build without MPI.
Ranks join_ranks(const runeline::Patience& patience);

}  // namespace cli
