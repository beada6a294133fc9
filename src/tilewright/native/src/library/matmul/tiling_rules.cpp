#include "library/matmul/tiling_rules.h"

#include "common/types.h"
#include "tilewright/rules.h"

namespace tilewright {
namespace {

// How one factor is kept in L1, with the names of its fields.
struct Caching {
    const char* depth_name;
    int64_t depth;
    const char* outer_name;
    int64_t outer_steps;
    const char* inner_name;
    int64_t inner_steps;
};

bool recommend_caching(const Call& call, const MatmulObject& object, const Caching& side) {
    if (!recommend(call, side.outer_steps > 0, side.outer_name, side.outer_steps, "above 0") ||
        !recommend(call, side.inner_steps > 0, side.inner_name, side.inner_steps, "above 0"))
        return false;
    const int64_t blocks = side.outer_steps * side.inner_steps;
    const bool holds_all_of_k = object.tiling.singleCoreK / object.tiling.baseK <= side.inner_steps;
    return recommend(call, side.depth == blocks || side.depth == 2 * blocks, side.depth_name, side.depth,
                     "the product of its two steps, or twice that") &&
           recommend(call, !object.options.loads_panels || holds_all_of_k || side.outer_steps == 1,
                     side.outer_name, side.outer_steps, "1 in the MDL template, unless L1 holds all of K");
}

// The vendor's code takes these from the MatmulConfig when it is compiled, whatever the tiling says.
void recommend_as_configured(const Call& call, const MatmulObject& object) {
    const TCubeTiling& t = object.tiling;
    const MatmulOptions& options = object.options;
    recommend(call, !options.base_m || t.baseM == int64_t{options.base_m}, "baseM", t.baseM,
              "the basicM of the MatmulConfig");
    recommend(call, !options.base_n || t.baseN == int64_t{options.base_n}, "baseN", t.baseN,
              "the basicN of the MatmulConfig");
    recommend(call, !options.base_k || t.baseK == int64_t{options.base_k}, "baseK", t.baseK,
              "the basicK of the MatmulConfig");
    if (options.has_whole_tiles) {
        recommend(call, object.single.m % t.baseM == 0, "singleCoreM", object.single.m,
                  "a multiple of baseM in the BasicBlock template");
        recommend(call, object.single.n % t.baseN == 0, "singleCoreN", object.single.n,
                  "a multiple of baseN in the BasicBlock template");
        recommend(call, is_real(object.a.type), "the bits in an element", bits_of(object.a.type),
                  "those of half, bfloat16_t or float in the BasicBlock template");
    }
    if (!options.loads_panels || !options.preload) return;
    const int64_t steps = options.preload == 1 ? t.stepKa : t.stepKb;
    recommend(call, t.singleCoreK / t.baseK <= steps, options.preload == 1 ? "stepKa" : "stepKb", steps,
              "at least singleCoreK / baseK with doMTE2Preload");
}

}  // namespace

void recommend_sound_tiling(const Call& call, const MatmulObject& object) {
    recommend_as_configured(call, object);
    const TCubeTiling& t = object.tiling;
    const auto is_buffering = [&](const char* name, int64_t count) {
        return recommend(call, count == 1 || count == 2, name, count, "1 or 2");
    };
    const auto is_switch = [&](const char* name, int64_t value) {
        return recommend(call, value == 0 || value == 1, name, value, "0 or 1");
    };
    const bool is_sound =
        recommend_caching(call, object, {"depthA1", t.depthA1, "stepM", t.stepM, "stepKa", t.stepKa}) &&
        recommend_caching(call, object, {"depthB1", t.depthB1, "stepN", t.stepN, "stepKb", t.stepKb}) &&
        is_buffering("dbL0A", t.dbL0A) && is_buffering("dbL0B", t.dbL0B) && is_buffering("dbL0C", t.dbL0C) &&
        is_switch("isBias", t.isBias) && is_switch("iterateOrder", t.iterateOrder);
    if (!is_sound || !object.options.loads_panels || t.singleCoreK <= 0) return;
    const int64_t a_loads = ceil_div(t.singleCoreK, int64_t{t.baseK} * t.stepKa),
                  b_loads = ceil_div(t.singleCoreK, int64_t{t.baseK} * t.stepKb);
    recommend(call, a_loads % b_loads == 0 || b_loads % a_loads == 0, "stepKb", t.stepKb,
              "such that one factor's number of loads along K divides the other's, in the MDL template");
}

}  // namespace tilewright
