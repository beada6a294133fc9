// c = a times b transposed, on halves, by the Matmul API. Each of the passes takes an equal part of a's rows.
#define ASCENDC_CUBE_ONLY
#include "common.h"
#include "lib/matmul_intf.h"

__aicore__ inline constexpr MatmulConfig WithUnitFlag(MatmulConfig config) {
    config.enUnitFlag = true;
    return config;
}
constexpr MatmulConfig kMdlWithUnitFlag = WithUnitFlag(CFG_MDL);

template <const MatmulConfig& config>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, TCubeTiling& tiling, uint32_t passes) {
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    using Transposed = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
    TPipe pipe;
    Matmul<Plain, Transposed, Plain, Plain, config> product;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &tiling);
    const uint32_t passRows = tiling.M / passes, down = Pieces(passRows, tiling.singleCoreM);
    const uint32_t left = GetBlockIdx() / down * tiling.singleCoreN;
    for (uint32_t pass = 0; pass < passes; ++pass) {
        const uint32_t top = pass * passRows + GetBlockIdx() % down * tiling.singleCoreM;
        product.SetTensorA(Global<half>(a)[top * tiling.Ka]);
        product.SetTensorB(Global<half>(b)[left * tiling.Kb], true);
        product.SetTail(tiling.singleCoreM, Smaller(tiling.singleCoreN, tiling.N - left));
        product.IterateAll(Global<half>(c)[top * tiling.N + left]);
    }
    product.End();
}

extern "C" __global__ __cube__ void matmul_api(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint32_t n,
                                               uint32_t k, uint32_t single_m, uint32_t single_n,
                                               uint32_t step_ka, uint32_t step_kb, uint32_t buffers,
                                               uint32_t passes, uint32_t mdl, uint32_t unit_flag) {
    TCubeTiling tiling{};
    tiling.usedCoreNum = GetBlockNum();
    tiling.M = m, tiling.N = n, tiling.Ka = tiling.Kb = k;
    tiling.singleCoreM = single_m, tiling.singleCoreN = single_n, tiling.singleCoreK = k;
    tiling.baseM = 128, tiling.baseN = 256, tiling.baseK = 64;
    tiling.stepM = tiling.stepN = 1, tiling.stepKa = step_ka, tiling.stepKb = step_kb;
    tiling.depthA1 = buffers * step_ka, tiling.depthB1 = buffers * step_kb;
    tiling.dbL0A = tiling.dbL0B = 2, tiling.dbL0C = 1;
    if (!mdl) {
        Multiply<CFG_NORM>(a, b, c, tiling, passes);
    } else if (unit_flag) {
        Multiply<kMdlWithUnitFlag>(a, b, c, tiling, passes);
    } else {
        Multiply<CFG_MDL>(a, b, c, tiling, passes);
    }
}
