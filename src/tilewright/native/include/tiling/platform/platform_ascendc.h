// The figures of the chip that the run emulates, for tiling functions.
#pragma once

#include <cstdint>

#include "platform/platform_infos_def.h"
#include "platform/soc_spec.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

#define TILEWRIGHT_SOC_VERSIONS(ROW) \
    ROW(ASCEND910) ROW(ASCEND910B) ROW(ASCEND310P) ROW(ASCEND310B) ROW(ASCEND950) ROW(ASCEND910_93)
#define TILEWRIGHT_ROW(name) name,
enum class SocVersion {
    TILEWRIGHT_SOC_VERSIONS(TILEWRIGHT_ROW) ASCEND910_95 = ASCEND950,
    RESERVED_VERSION = 99999,
};
#undef TILEWRIGHT_ROW

class PlatformAscendC {
public:
    explicit PlatformAscendC(const fe::PlatFormInfos*) {}

    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const;
    uint32_t GetCoreNumVector() const { return 0; }  // vector cores outside the AI cores are not emulated
    uint32_t GetVecRegLen() const;
    SocVersion GetSocVersion() const;
    NpuArch GetCurNpuArch() const;

    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
    void ReserveLocalMemory(ReservedSize size) { reserved_ub_bytes_ = 8 * 1024 << static_cast<int>(size); }
    uint32_t GetLibApiWorkSpaceSize() const;
    // The reference gives no figures. These suffice for a group of each cube core, and a barrier of all
    // cores.
    uint32_t GetResCubeGroupWorkSpaceSize() const { return GetCoreNumAic() * GetCoreNumAiv() * 4 * 128; }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return GetCoreNumAiv() * 512; }

    // The blocks that give `slices` vector cores; a mixed kernel has several to a block.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        if (cube_cores == 0 || vector_cores < cube_cores) return slices;
        const uint32_t per_block = vector_cores / cube_cores;
        return (slices + per_block - 1) / per_block;
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        return CalcTschNumBlocks(slices, cube_cores, vector_cores);
    }

private:
    uint32_t reserved_ub_bytes_ = 0;
};

class PlatformAscendCManager {
public:
    // The run's own chip, whichever one the program names.
    static PlatformAscendC* GetInstance(const char* soc_version = nullptr);
};

}  // namespace platform_ascendc
