// Stream capture and graphs. As in CUDA, a graph keeps the arguments of its kernels and only the addresses of its
// copies.
#include "cuda_runtime.h"

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
    if (stream == nullptr || stream->capture != nullptr) {
        return cudaErrorInvalidValue;
    }
    stream->capture = new RecordedWork;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    *graph = std::exchange(stream->capture, nullptr);
    if (*graph == nullptr || (*graph)->is_broken || simt::machine().breaks_captures) {
        delete std::exchange(*graph, nullptr);
        return cudaErrorStreamCaptureInvalidated;
    }
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    *status =
        stream != nullptr && stream->capture != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
    ++simt::machine().live_graphs;
    *executable = new RecordedWork(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    if (!simt::is_current(stream) || (stream != nullptr && stream->capture != nullptr)) {
        return cudaErrorInvalidValue;
    }
    ++simt::machine().graph_launches;
    for (const std::function<void()>& work : executable->work) {
        work();
    }
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    --simt::machine().live_graphs;
    return cudaGraphDestroy(executable);
}
