// What the simulated device says of itself: its card's figures, less the features that it lacks.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "api/device.h"
#include "base/settings.h"
#include "cards/card.h"

namespace cudasim::runtime {
namespace {

constexpr int kFirstBus = 1;

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp p = {};
  std::snprintf(p.name, sizeof p.name, "CUDA simulator (%s)", card().title);
  std::snprintf(p.uuid.bytes, sizeof p.uuid.bytes, "cudasim-%d", device_numbered(device).number);
  p.pciBusID = kFirstBus + device;
  p.major = static_cast<int>(card().architecture / 10);
  p.minor = static_cast<int>(card().architecture % 10);
  p.multiProcessorCount = static_cast<int>(card().sms);
  p.totalGlobalMem = settings().memory_bytes;
  p.totalConstMem = card().constant_memory;
  p.memoryBusWidth = static_cast<int>(card().memory_bus_bits);
  p.l2CacheSize = static_cast<int>(card().l2);
  p.persistingL2CacheMaxSize = static_cast<int>(card().max_persisting_l2);
  p.accessPolicyMaxWindowSize = static_cast<int>(card().max_access_policy_window);
  p.memPitch = 2147483647;
  p.textureAlignment = p.surfaceAlignment = card().texture_alignment;
  p.texturePitchAlignment = card().texture_pitch_alignment;
  p.maxTexture1D = p.maxTexture2D[0] = static_cast<int>(card().max_texture_width);
  p.maxTexture2D[1] = static_cast<int>(card().max_texture_height);
  for (int& size : p.maxTexture3D) size = static_cast<int>(card().max_texture_3d);
  p.maxTextureCubemap = p.maxTexture1DLayered[0] = p.maxTexture2DLayered[0] =
      p.maxTexture2DLayered[1] = static_cast<int>(card().max_layered_texture);
  p.maxTexture1DLayered[1] = p.maxTexture2DLayered[2] = static_cast<int>(card().max_texture_layers);
  p.asyncEngineCount = static_cast<int>(card().copy_engines);

  p.warpSize = kWarpSize;
  p.regsPerBlock = p.regsPerMultiprocessor = static_cast<int>(card().registers_per_sm);
  p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] =
      static_cast<int>(card().max_threads_per_block);
  p.maxThreadsDim[2] = 64;
  p.maxGridSize[0] = 2147483647;
  p.maxGridSize[1] = p.maxGridSize[2] = 65535;
  p.maxThreadsPerMultiProcessor = static_cast<int>(card().max_threads_per_sm);
  p.maxBlocksPerMultiProcessor = static_cast<int>(card().max_blocks_per_sm);
  p.sharedMemPerBlock = card().default_shared_per_block;
  p.sharedMemPerBlockOptin = card().max_shared_per_block;
  p.sharedMemPerMultiprocessor = card().shared_per_sm;
  p.reservedSharedMemPerBlock = card().reserved_shared_per_block;

  p.canMapHostMemory = p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = p.memoryPoolsSupported = 1;
  p.concurrentKernels = p.streamPrioritiesSupported = p.computePreemptionSupported = 1;
  p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  p.ECCEnabled = card().has_ecc ? 1 : 0;
  p.cooperativeLaunch = 1;
  p.clusterLaunch = card().max_blocks_per_cluster != 0 ? 1 : 0;
#if CUDART_VERSION < 13000
  p.clockRate = static_cast<int>(card().clock_khz);
  p.memoryClockRate = static_cast<int>(card().memory_clock_khz);
  p.singleToDoublePrecisionPerfRatio = static_cast<int>(card().double_precision_slowdown);
  p.deviceOverlap = 1;
#endif
  return p;
}

struct AttributeValue {
  cudaDeviceAttr attribute;
  s64 value;
};

int attribute_of(cudaDeviceAttr wanted, int device) {
  const cudaDeviceProp p = properties_of(device);
  const auto size = [](size_t bytes) { return static_cast<s64>(bytes); };
  const AttributeValue values[] = {
    {cudaDevAttrComputeCapabilityMajor, p.major},
    {cudaDevAttrComputeCapabilityMinor, p.minor},
    {cudaDevAttrMultiProcessorCount, p.multiProcessorCount},
    {cudaDevAttrPciBusId, p.pciBusID},
    {cudaDevAttrClockRate, static_cast<int>(card().clock_khz)},
    {cudaDevAttrMemoryClockRate, static_cast<int>(card().memory_clock_khz)},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio,
     static_cast<int>(card().double_precision_slowdown)},
    {cudaDevAttrTotalConstantMemory, size(p.totalConstMem)},
    {cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth},
    {cudaDevAttrL2CacheSize, p.l2CacheSize},
    {cudaDevAttrMaxPersistingL2CacheSize, p.persistingL2CacheMaxSize},
    {cudaDevAttrMaxAccessPolicyWindowSize, p.accessPolicyMaxWindowSize},
    {cudaDevAttrMaxPitch, size(p.memPitch)},
    {cudaDevAttrTextureAlignment, size(p.textureAlignment)},
    {cudaDevAttrMaxTexture1DWidth, p.maxTexture1D},
    {cudaDevAttrMaxTexture2DWidth, p.maxTexture2D[0]},
    {cudaDevAttrMaxTexture2DHeight, p.maxTexture2D[1]},
    {cudaDevAttrMaxTexture3DWidth, p.maxTexture3D[0]},
    {cudaDevAttrMaxTexture3DHeight, p.maxTexture3D[1]},
    {cudaDevAttrMaxTexture3DDepth, p.maxTexture3D[2]},
    {cudaDevAttrMaxTextureCubemapWidth, p.maxTextureCubemap},
    {cudaDevAttrMaxTexture1DLayeredWidth, p.maxTexture1DLayered[0]},
    {cudaDevAttrMaxTexture1DLayeredLayers, p.maxTexture1DLayered[1]},
    {cudaDevAttrMaxTexture2DLayeredWidth, p.maxTexture2DLayered[0]},
    {cudaDevAttrMaxTexture2DLayeredHeight, p.maxTexture2DLayered[1]},
    {cudaDevAttrMaxTexture2DLayeredLayers, p.maxTexture2DLayered[2]},
    {cudaDevAttrSurfaceAlignment, size(p.surfaceAlignment)},
    {cudaDevAttrTexturePitchAlignment, size(p.texturePitchAlignment)},
    {cudaDevAttrAsyncEngineCount, p.asyncEngineCount},
    {cudaDevAttrGpuOverlap, 1},
#if CUDART_VERSION >= 12020
    {cudaDevAttrNumaId, -1},
#endif
    {cudaDevAttrWarpSize, p.warpSize},
    {cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock},
    {cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor},
    {cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock},
    {cudaDevAttrMaxBlockDimX, p.maxThreadsDim[0]},
    {cudaDevAttrMaxBlockDimY, p.maxThreadsDim[1]},
    {cudaDevAttrMaxBlockDimZ, p.maxThreadsDim[2]},
    {cudaDevAttrMaxGridDimX, p.maxGridSize[0]},
    {cudaDevAttrMaxGridDimY, p.maxGridSize[1]},
    {cudaDevAttrMaxGridDimZ, p.maxGridSize[2]},
    {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
    {cudaDevAttrMaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor},
    {cudaDevAttrMaxSharedMemoryPerBlock, size(p.sharedMemPerBlock)},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, size(p.sharedMemPerBlockOptin)},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, size(p.sharedMemPerMultiprocessor)},
    {cudaDevAttrReservedSharedMemoryPerBlock, size(p.reservedSharedMemPerBlock)},
    {cudaDevAttrCanMapHostMemory, p.canMapHostMemory},
    {cudaDevAttrHostRegisterSupported, p.hostRegisterSupported},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem},
    {cudaDevAttrUnifiedAddressing, p.unifiedAddressing},
    {cudaDevAttrManagedMemory, p.managedMemory},
    {cudaDevAttrConcurrentManagedAccess, p.concurrentManagedAccess},
    {cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported},
    {cudaDevAttrConcurrentKernels, p.concurrentKernels},
    {cudaDevAttrStreamPrioritiesSupported, p.streamPrioritiesSupported},
    {cudaDevAttrComputePreemptionSupported, p.computePreemptionSupported},
    {cudaDevAttrGlobalL1CacheSupported, p.globalL1CacheSupported},
    {cudaDevAttrLocalL1CacheSupported, p.localL1CacheSupported},
    {cudaDevAttrEccEnabled, p.ECCEnabled},
    {cudaDevAttrCooperativeLaunch, p.cooperativeLaunch},
    {cudaDevAttrClusterLaunch, p.clusterLaunch},
  };
  require(wanted > 0 && wanted < cudaDevAttrMax);
  for (const auto& [attribute, value] : values) {
    if (attribute == wanted) return static_cast<int>(value);
  }
  return 0;  // a feature that is absent, or a limit of one
}

}  // namespace

CUDA_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query([&] { output(properties) = properties_of(device); });
}

CUDA_API cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query([&] { output(value) = attribute_of(attribute, device); });
}

CUDA_API cudaError_t cudaDeviceGetPCIBusId(char* id, int room, int device) {
  return query([&] {
    require(id != nullptr && room > 0);
    std::snprintf(id, room, "0000:%02X:00.0", properties_of(device).pciBusID);
  });
}

// The id is DOMAIN:BUS:DEVICE.FUNCTION, in which the domain or the function may be left out.
CUDA_API cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* id) {
  return query([&] {
    require(id != nullptr && std::strchr(id, ':') != nullptr);
    const bool has_domain = std::strchr(id, ':') != std::strrchr(id, ':');
    const long bus = std::strtol(has_domain ? std::strchr(id, ':') + 1 : id, nullptr, 16);
    output(device) = device_numbered(static_cast<int>(bus) - kFirstBus).number;
  });
}

}  // namespace cudasim::runtime
