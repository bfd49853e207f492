// Joins the other ranks through MPI.
#include "ranks.hpp"
#include "runeline/train/mpi.hpp"

cli::Ranks cli::join_ranks(const runeline::Patience& patience) {
    const runeline::Mpi mpi{patience};
    return {mpi, mpi.local_rank(), [mpi](std::span<std::byte> bytes) { mpi.broadcast(bytes); }, patience};
}
