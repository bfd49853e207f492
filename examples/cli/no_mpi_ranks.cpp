// Stands where mpi_ranks.cpp does in a build without MPI.
#include "ranks.hpp"

cli::Ranks cli::join_ranks(const runeline::Patience& /*patience*/) {
    throw runeline::Error(
        "this is one of several processes of an MPI launcher, but the tool was built without MPI, so each would train "
        "alone and overwrite the others' files. Install MPI's headers (libopenmpi-dev) and build it again");
}
