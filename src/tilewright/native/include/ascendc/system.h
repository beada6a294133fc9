// What a kernel may ask about its core and its workspace, and the sizes that the API names.
#pragma once

#include "ascendc/tensor.h"
#include "tilewright/system.h"

namespace AscendC {

inline constexpr int32_t MIX = 0;
inline constexpr int32_t AIC = tilewright::kCubeCore;
inline constexpr int32_t AIV = tilewright::kVectorCore;

inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr int32_t DEFAULT_C0_SIZE = 32;
inline constexpr uint16_t DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr int32_t BLOCK_CUBE = 16;

inline int64_t GetBlockIdx() { return tilewright::block_index(); }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return tilewright::sub_block_index(); }
inline int64_t GetSubBlockNum() { return tilewright::cores_of_kind_in_block(); }
inline int64_t GetTaskRatio() { return tilewright::cores_of_kind_in_block(); }
inline int64_t GetTaskRation() { return GetTaskRatio(); }
inline int64_t GetSystemCycle(TILEWRIGHT_SITE) {
    return tilewright::read_system_clock({"GetSystemCycle", site});
}
inline int64_t GetProgramCounter(TILEWRIGHT_SITE) {
    return tilewright::program_counter({"GetProgramCounter", site});
}
inline void GetArchVersion(uint32_t& version) { version = tilewright::architecture_version(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

// The build gives the chip's sizes.
inline constexpr uint32_t TOTAL_UB_SIZE = TILEWRIGHT_UB_BYTES;
inline constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = TOTAL_UB_SIZE - 8192;
inline constexpr uint32_t TOTAL_L1_SIZE = TILEWRIGHT_L1_BYTES;
inline constexpr uint32_t TOTAL_L0A_SIZE = TILEWRIGHT_L0A_BYTES;
inline constexpr uint32_t TOTAL_L0B_SIZE = TILEWRIGHT_L0B_BYTES;
inline constexpr uint32_t TOTAL_L0C_SIZE = TILEWRIGHT_L0C_BYTES;
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }

inline constexpr uint32_t RESERVED_WORKSPACE = tilewright::kSystemWorkspaceBytes;
inline void SetSysWorkspace(uint8_t* workspace) { tilewright::set_system_workspace(workspace); }
inline void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkspace(workspace); }
inline uint8_t* GetUserWorkspace(uint8_t* workspace) { return tilewright::user_workspace(workspace); }

// Hints to caches, schedulers and the vendor's tools, which change no result.
inline void ICachePreLoad(int64_t) {}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void SetSyncBaseAddr(uint64_t) {}
template <auto... pipes>
void SetNextTaskStart() {}
template <bool force = false>
void WaitPreTaskEnd() {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
template <typename T>
void OOMCheckAddrRange(T*, uint64_t) {}

}  // namespace AscendC

// As a template this loses to the C library's, which host code in the same file may call.
namespace tilewright_builtins {
template <typename = void>
uint64_t clock(TILEWRIGHT_SITE) {
    return tilewright::read_system_clock({"clock", site});
}
}  // namespace tilewright_builtins

inline constexpr uint64_t ASC_UB_SIZE = TILEWRIGHT_UB_BYTES;
inline constexpr uint64_t ASC_L1_SIZE = TILEWRIGHT_L1_BYTES;
inline constexpr uint64_t ASC_L0A_SIZE = TILEWRIGHT_L0A_BYTES;
inline constexpr uint64_t ASC_L0B_SIZE = TILEWRIGHT_L0B_BYTES;
inline constexpr uint64_t ASC_L0C_SIZE = TILEWRIGHT_L0C_BYTES;
inline constexpr uint64_t ASC_BT_SIZE = TILEWRIGHT_BIAS_TABLE_BYTES;

// Code that names this is built for each kind of core. The tests below wait until they run, and need no such
// second build.
#ifdef TILEWRIGHT_FOR_CUBE_CORES
constexpr int32_t g_coreType = AscendC::AIC;
#else
constexpr int32_t g_coreType = AscendC::AIV;
#endif

#define ASCEND_IS_AIV (::tilewright::core_type == ::AscendC::AIV)
#define ASCEND_IS_AIC (::tilewright::core_type == ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV (::tilewright::core_type != ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC (::tilewright::core_type != ::AscendC::AIC)

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
inline void set_ffts_base_addr(uint64_t address) { AscendC::SetSyncBaseAddr(address); }
inline uint8_t* GetSysWorkSpacePtr() { return tilewright::system_workspace(); }

namespace AscendC {
using ::g_coreType, ::GetSysWorkSpacePtr;
}
