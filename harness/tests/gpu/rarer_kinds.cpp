// The less common ways to hold memory and objects, each in a range. programs_test.cpp has the
// figures.
#include <unistd.h>

#include "gpu/driver_calls.hpp"

namespace {

using program::mib;
using program::range;

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

CUgraph new_graph() {
  CUgraph graph = nullptr;
  CHECK(cudaGraphCreate(&graph, 0));
  return graph;
}

void launch_and_destroy(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, nullptr));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
}

void add_node(CUgraph graph, CUgraphNodeParams& params) {
  CUgraphNode node = nullptr;
#if CUDA_VERSION >= 13000
  DRIVER(cuGraphAddNode, &node, graph, nullptr, nullptr, 0, &params);
#else
  DRIVER(cuGraphAddNode, &node, graph, nullptr, 0, &params);
#endif
}

CUgraph graph_that_allocates(std::size_t bytes) {
  CUgraphNodeParams params{};
  params.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC;
  params.alloc.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  params.alloc.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  params.alloc.bytesize = bytes;
  CUgraph graph = new_graph();
  add_node(graph, params);
  return graph;
}

void general_node() {
  const range named("general-node");
  launch_and_destroy(graph_that_allocates(3 * mib));
}

void capture_to_graph() {
  const range named("capture-to-graph");
  cudaStream_t stream = new_stream();
  CUgraph graph = new_graph();
  void* block = nullptr;
  CHECK(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed));
  CHECK(cudaMallocAsync(&block, 5 * mib, stream));
  DRIVER(cuStreamEndCapture, stream, nullptr);
  launch_and_destroy(graph);
}

void external_event() {
  const range named("external-event");
  cudaStream_t captured = new_stream();
  cudaStream_t waiting = new_stream();
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  void* block = nullptr;
  CHECK(cudaEventCreate(&event));
  CHECK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeRelaxed));
  CHECK(cudaEventRecordWithFlags(event, captured, cudaEventRecordExternal));
  CHECK(cudaStreamWaitEvent(waiting, event));
  CHECK(cudaMallocAsync(&block, 7 * mib, waiting));
  CHECK(cudaStreamEndCapture(captured, &graph));
}

void kinds_of_cuda_13() {
#if CUDA_VERSION >= 13000
  {
    const range named("child-graph");
    CUgraphNodeParams params{};
    params.type = CU_GRAPH_NODE_TYPE_GRAPH;
    params.graph = {graph_that_allocates(9 * mib), CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE};
    CUgraph parent = new_graph();
    add_node(parent, params);
    launch_and_destroy(parent);
  }
  const range named("host-pool");
  CUmemLocation host{CU_MEM_LOCATION_TYPE_HOST, 0};
  CUmemoryPool pool = nullptr;
  void* block = nullptr;
  DRIVER(cuMemGetDefaultMemPool, &pool, &host, CU_MEM_ALLOCATION_TYPE_PINNED);
  CHECK(cudaMallocFromPoolAsync(&block, 11 * mib, pool, nullptr));
#endif
}

void exported(const char* name, bool closes) {
  const range named(name);
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  CUmemGenericAllocationHandle handle = 0;
  int descriptor = -1;
  DRIVER(cuMemCreate, &handle, 2 * mib, &properties, 0);
  DRIVER(cuMemExportToShareableHandle, &descriptor, handle, properties.requestedHandleTypes, 0);
  DRIVER(cuMemRelease, handle);
  if (closes) CHECK(close(descriptor));
}

// Two of each, of which one is destroyed.
void objects() {
  const range named("objects");
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc array{};
  CHECK(cudaMallocArray(&array.res.array.array, &format, 8, 8, cudaArraySurfaceLoadStore));
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  CUdevResource multiprocessors{};
  CUdevResourceDesc share = nullptr;
  DRIVER(cuDeviceGetDevResource, 0, &multiprocessors, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevResourceGenerateDesc, &share, &multiprocessors, 1);

  cudaSurfaceObject_t surface = 0;
  cudaMemPool_t pool = nullptr;
  CUgreenCtx green = nullptr;
  for (int made = 0; made < 2; ++made) {
    CHECK(cudaCreateSurfaceObject(&surface, &array));
    CHECK(cudaMemPoolCreate(&pool, &properties));
    DRIVER(cuGreenCtxCreate, &green, share, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  }
  CHECK(cudaDestroySurfaceObject(surface));
  CHECK(cudaMemPoolDestroy(pool));
  DRIVER(cuGreenCtxDestroy, green);
}

}  // namespace

int main() {
  CHECK(cudaFree(nullptr));
  general_node();
  capture_to_graph();
  external_event();
  kinds_of_cuda_13();
  exported("export-closed", true);
  exported("export-open", false);
  objects();
}
