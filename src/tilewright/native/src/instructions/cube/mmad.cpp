// Mmad: its rules, what it reads and writes, and what its sums start from.
#include <cfloat>

#include "instructions/cube/multiplier.h"
#include "instructions/vector/formats.h"
#include "link/settings.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxExtent = 4095;

// The cube waits by itself for the sum that it adds to only where that has ten fractals or more.
struct LatestSum {
    static constexpr int64_t kMinSelfOrdered = 10;

    void order_addition(Step& step, const Operand& c, const Product& product) const {
        const bool is_small = (product.m / kFractalLines) * (product.n / kFractalLines) < kMinSelfOrdered;
        if (!is_small || address != c.ref.address || number <= number_of(step.core.order.cube_drained()))
            return;
        if (step.site & kInsideLibrary) return step.core.order.barrier(Pipe::M, step.site, Reason::library);
        step.fault("cube.small-sum-unordered", site);
    }

    const uint8_t* address = nullptr;
    int64_t number = 0;
    SiteId site = 0;
};

// Call it after admit(), which has shown that the factor, and so its scales, lie in their memories.
const uint8_t* scales_of(Core& core, const Operand& factor) {
    const Space space = factor.ref.space;
    return core.state<BlockScales>().beside(space).data() +
           (factor.ref.address - core.memory.begin(space)) / BlockScales::kAddressDivisor;
}

// With zeros if there is no bias.
void start_result(Step& step, uint8_t* result, const Footprint& written, const uint8_t* bias) {
    for (int64_t panel = 0; panel < written.inner.count; ++panel) {
        uint8_t* lines = result + panel * written.inner.bytes;
        if (!step.inputs_defined()) step.core.shadow.set(lines, written.bytes, 0);
        if (!bias) std::memset(lines, 0, written.bytes);
        for (int64_t at = 0; bias && at < written.bytes; at += kResultLineBytes) {
            const uint8_t* line = bias + panel * kResultLineBytes;
            std::memcpy(lines + at, line, kResultLineBytes);
            if (!step.inputs_defined()) step.core.shadow.copy(lines + at, line, kResultLineBytes);
        }
    }
}

void saturate_sums(uint8_t* result, const Footprint& written) {
    written.for_each_span([&](int64_t offset, int64_t bytes) {
        auto* sums = reinterpret_cast<float*>(result + offset);
        for (int64_t i = 0; i < bytes / int64_t{sizeof(float)}; ++i)
            sums[i] = sums[i] != sums[i] ? 0.0f : std::clamp(sums[i], -FLT_MAX, FLT_MAX);
    });
}

bool require_valid(const Call& call, Step& step, const Operand& c, const Operand& a, const Operand& b,
                   const Product& product) {
    const char* form = product.is_scaled ? "mmad_mx" : "mmad";
    if (!step.require_space(c, "dst", Space::L0C) || !step.require_space(a, "fm", Space::L0A) ||
        !step.require_space(b, "filter", Space::L0B) ||
        !step.require_type(a.type, product.is_sparse ? "mmad_sparse" : form))
        return false;
    const Type sum = is_integer(a.type) ? Type::i32 : Type::f32;
    const bool is_on_chip = opcode_of(form).has_pair(a.type, c.type);
    if (is_on_chip && (a.type == Type::u8 || c.type != sum))
        unsupported(call, "a product of uint8_t, or one that is summed in half");
    if (!small_float_values && !is_real(a.type) && !is_integer(a.type))
        unsupported(call, "a product of this type");
    if ((b.type != a.type && !opcode_of("mmad.factors").has_pair(a.type, b.type)) || !is_on_chip) {
        if (JsonObject* facts = step.fault_of_chip("cube.product-types")) {
            facts->with("left", name_of(a.type)).with("right", name_of(b.type));
            facts->with("result", name_of(c.type)).with("sum", name_of(sum));
        }
        return false;
    }
    return step.require_range("m", product.m, 0, kMaxExtent) &&
           step.require_range("n", product.n, 0, kMaxExtent) &&
           step.require_range("k", product.k, 0, kMaxExtent) &&
           (!product.is_scaled || step.require_multiple("k", product.k, 2 * BlockScales::kDepth));
}

}  // namespace

void set_hf32(bool enabled) {
    current_core().state<Hf32Register>().enabled = enabled;
    current_core().left_modes.hf32 = 0;
}

void set_hf32_ties(Ties ties) { current_core().state<Hf32Register>().ties = ties; }

void multiply(const Call& call, const Operand& c, const Operand& a, const Operand& b, const Operand* bias,
              const Product& product) {
    const bool in_hf32 = a.type == Type::f32 && current_core().state<Hf32Register>().enabled;
    CubeStep step(call, Pipe::M, product.is_sparse ? "mmad_sparse" : in_hf32 ? "mmad_hf32" : "mmad");
    if (!step.runs_here() || !require_valid(call, step, c, a, b, product)) return;
    if (!product.m || !product.n || !product.k) return;
    Core& core = step.core;
    Factor left = left_factor(a, product), right = right_factor(b, product);
    const Footprint written{
        left.lines * kResultLineBytes,
        {right.lines / kFractalLines, round_up(left.lines, kFractalLines) * kResultLineBytes}};
    const Operand table = bias ? *bias : Operand{locate(core.memory.begin(Space::bias_table)), c.type, 4};
    const bool adds_bias = product.addend == Addend::bias;
    if (adds_bias &&
        !(step.require_route(Space::L1, Space::bias_table) &&
          step.require_space(table, "bias", Space::bias_table) && step.require_type(table.type, {c.type})))
        return;
    if (JsonObject* facts = in_hf32 ? step.fault("cube.hf32") : nullptr)
        facts->with("bits", settings().hf32_fraction_bits);
    if (a.type == Type::f32 && core.left_modes.hf32)
        step.fault("register.hf32-inherited", core.left_modes.hf32);
    if (bias && product.addend == Addend::zero) step.fault("cube.bias-ignored");

    step.work = {uint32_t(product.m), uint32_t(product.k), uint32_t(product.n)};
    step.writes(c, "dst", written, kResultFractalBytes);
    step.reads(a, "fm", left.footprint());
    step.reads(b, "filter", right.footprint());
    if (adds_bias) step.reads(table, "bias", {written.inner.count * kResultLineBytes});
    if (product.addend == Addend::result) step.reads(c, "dst", written, kResultFractalBytes);
    LatestSum& latest = core.state<LatestSum>();
    if (product.addend == Addend::result) latest.order_addition(step, c, product);
    UnitFlags& flags = core.state<UnitFlags>();
    if (!flags.acquire(step, product.unit_flag, c, written)) return;
    const bool computes = step.admit();
    latest = {c.ref.address, core.order.latest(Pipe::M).number, step.site};
    flags.release(step, product.unit_flag, c, written);
    if (!computes) return;

    if (product.is_scaled) {
        if (left.lines == 1) unsupported(call, "a product with scales of one row, without disableGemv");
        check_scale_reads(step, a, left.lines * left.depth / BlockScales::kDepth);
        check_scale_reads(step, b, right.lines * right.depth / BlockScales::kDepth);
        left.scales = scales_of(core, a);
        right.scales = scales_of(core, b);
    }
    if (product.addend != Addend::result)
        start_result(step, c.ref.address, written, adds_bias ? table.ref.address : nullptr);
    add_factors_product(core, left, right, product.is_sparse, c.ref.address, written.inner.bytes);
    if (c.type == Type::f32 && core.state<SaturationRegister>().floats) saturate_sums(c.ref.address, written);
    if (!step.inputs_defined()) follow_undefined(core.shadow, left, right, product, c.ref.address, written);
}

}  // namespace tilewright
