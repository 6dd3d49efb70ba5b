/* NCCL's all-reduce, by MPI. */
#include "tests/cuda/doubles/doubles.h"

#include <cstdlib>
#include <cstring>
#include <mpi.h>
#include <nccl.h>
#include <unistd.h>

struct ncclComm {
    MPI_Comm ranks;
    ncclResult_t state;
};

static const ncclUniqueId issued = {"from rank 0"};

const char *ncclGetErrorString(ncclResult_t)
{
    return "remote process exited or there was a network error";
}

const char *ncclGetLastError(ncclComm_t)
{
    return "no details";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    *id = issued;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int)
{
    int gpus = 0;
    cudaGetDeviceCount(&gpus);
    require(memcmp(&id, &issued, sizeof id) == 0, "all ranks must use the same id");
    require(gpus >= ranks || getenv("NCCL_HOSTID"), "NCCL's ranks must not share a GPU");
    while (getenv("LKS_DOUBLE_NCCL") && strcmp(getenv("LKS_DOUBLE_NCCL"), "unreachable") == 0)
        pause();
    *comm = new ncclComm{MPI_COMM_NULL, ncclSuccess};
    MPI_Comm_dup(MPI_COMM_WORLD, &(*comm)->ranks);
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    delete comm;
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    MPI_Comm_free(&comm->ranks);
    return ncclCommAbort(comm);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state)
{
    *state = comm->state;
    return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type, ncclRedOp_t how,
                           ncclComm_t comm, cudaStream_t stream)
{
    require(from == to && how == ncclSum, "the double sums in place only");
    const char *fault = is_capturing(stream) ? getenv("LKS_DOUBLE_NCCL") : nullptr;
    defer(stream, [=] {
        if (fault) {
            stall();
            comm->state = strcmp(fault, "fail") == 0 ? ncclRemoteError : ncclSuccess;
        } else {
            MPI_Allreduce(MPI_IN_PLACE, to, (int)count, type == ncclDouble ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM,
                          comm->ranks);
        }
    });
    return ncclSuccess;
}
