#include "library/matmul/call_rules.h"

#include "machine/core.h"
#include "tilewright/rules.h"

namespace tilewright {
namespace {

// The object that has computed, and that the caller has waited for, since the last End.
struct AwaitingEnd {
    const MatmulObject* object = nullptr;
    SiteId site = 0;
};

}  // namespace

void report_left_out(const Call& call, const char* field) {
    Core& core = current_core();
    if (JsonObject* facts = core.fault("reference.matmul-left-out", core.site_of(call)))
        facts->with("field", field);
}

void check_iteration(const Call& call, const MatmulObject& object, Iteration kind) {
    if (!(object.options.iterations & kind)) report_left_out(call, "iterateMode");
}

void check_transposition(const Call& call, const Matrix& matrix) {
    Core& core = current_core();
    if (matrix.is_transposed && !matrix.may_be_transposed) {
        core.fault("matmul.undeclared-transpose", core.library_site);
    } else if (matrix.type != Type::f16 && matrix.type != Type::bf16) {
        recommend(call, matrix.is_transposed == matrix.may_be_transposed, "isTranspose", matrix.is_transposed,
                  "the ISTRANS of its MatmulType, for types other than half and bfloat16_t");
    }
}

void check_batch(const Call& call, const MatmulObject& object) {
    recommend(call, object.a.layout == object.b.layout, "the LayoutMode of B",
              static_cast<int64_t>(object.b.layout), "that of A");
    recommend(call, !object.options.loads_panels, "doMultiDataLoad", 1, "0, as in the Norm template");
    recommend(call, !object.has_scale && !object.scales.ref.address, "the number of scales", 1,
              "0, since batches cannot be quantised");
    recommend(call, object.a.type != Type::i4, "the bits in an element", 4, "8 or more");
}

// Products that are not waited for may run side by side.
void check_previous_ended(const MatmulObject& object, bool waits) {
    Core& core = current_core();
    AwaitingEnd& last = core.state<AwaitingEnd>();
    if (last.object && last.object != &object)
        core.fault("reference.matmul-not-ended", core.library_site, last.site);
    last = {waits && object.options.needs_end ? &object : nullptr, core.library_site};
}

void note_end(const MatmulObject& object) {
    AwaitingEnd& last = current_core().state<AwaitingEnd>();
    if (last.object == &object) last = {};
}

}  // namespace tilewright
