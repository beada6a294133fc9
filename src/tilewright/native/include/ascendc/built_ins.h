// The compiler's built-ins for the scalar cache and for stopping, and calls for the vendor's tools.
#pragma once

#include "ascendc/debug.h"
#include "ascendc/system.h"
#include "tilewright/sync.h"

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

inline void dcci(const volatile void* address, uint64_t lines, uint64_t = CACHELINE_OUT, TILEWRIGHT_SITE) {
    tilewright::flush_scalar_cache({"dcci", site}, address, lines != SINGLE_CACHE_LINE);
}

inline void dsb(mem_dsb_t, TILEWRIGHT_SITE) { tilewright::barrier_all({"dsb", site}); }
inline void trap(TILEWRIGHT_SITE) { AscendC::Trap(site); }

namespace AscendC {

enum class EngineType : int32_t { AIC = tilewright::kCubeCore, AIV = tilewright::kVectorCore };

template <EngineType engine, auto function, typename... Arguments>
void Async(Arguments... arguments) {
    if (tilewright::core_type == static_cast<int32_t>(engine)) function(arguments...);
}

struct CheckLocalMemoryIAParam {
    uint8_t enableBit = 0;
    uint32_t startAddr = 0, endAddr = 0;
    bool isScalarRead = false, isScalarWrite = false, isVectorRead = false, isVectorWrite = false;
    bool isMteRead = false, isMteWrite = false, isEnable = false;
    uint32_t reserved = 0;
};

inline void CheckLocalMemoryIA(const CheckLocalMemoryIAParam& p, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"CheckLocalMemoryIA", site};
    if (p.isEnable && (p.isScalarRead || p.isScalarWrite))
        unsupported(call, "CheckLocalMemoryIA of scalar accesses");
    const Watch watch{p.startAddr, p.endAddr, {p.isVectorRead, p.isVectorWrite}, {p.isMteRead, p.isMteWrite}};
    watch_local_memory(call, p.enableBit, p.isEnable ? watch : Watch{});
}

// There is no instruction cache to wait for.
inline int64_t GetICachePreloadStatus() { return 0; }

// These do nothing on the chip either, unless the build asks for them.
#ifndef ASCENDC_TIME_STAMP_ON
inline void PrintTimeStamp(uint32_t) {}
#endif
#ifndef ASCENDC_TRACE_ON
#define TRACE_START(...)
#define TRACE_STOP(...)
#endif

}  // namespace AscendC

// The form of a kernel for a SuperKernel is compiled, and never run: only the vendor's graph compiler calls
// it.
#define SK_BIND(...)

namespace sk {
struct SkSystemArgs {
    uint32_t SkGetNumBlocks() const { return skNumBlocks; }
    uint32_t skNumBlocks = 0;
};
}  // namespace sk
