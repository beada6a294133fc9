// Calls whose results depend only on the elements in the same place.
#include <optional>

#include "elements/element_step.h"

namespace tilewright {
namespace {

using Form = ElementSource::Form;

constexpr int kMaxSources = 3, kMaxResults = 2;
constexpr Port kSourcePorts[kMaxSources] = {
    {"src0", "src0BlkStride", 16, "src0RepStride", 8},
    {"src1", "src1BlkStride", 16, "src1RepStride", 8},
    {"src2", "", 16, "", 8},
};

Type type_of(const ElementSource& source) {
    return source.form == Form::scalar ? source.scalar.type : source.tensor.operand.type;
}

// A tensor's first element is read once, since the result may take its place.
class Reader {
public:
    void declare(ElementStep& step, const ElementSource& source, const Port& port, const Lanes& lanes) {
        source_ = &source;
        const Operand& tensor = source.tensor.operand;
        if (source.form == Form::tensor)
            step.reads(stream_.emplace(step.stream(source.tensor, port, lanes)), lanes);
        if (source.form == Form::first_element)
            step.reads(tensor, port.role, {tensor.element_bytes}, tensor.element_bytes);
    }
    void start(ElementStep& step) {
        step.origin = 0;
        fixed_ =
            source_->form == Form::first_element ? step.get(source_->tensor.operand, 0) : source_->scalar;
        fixed_origin_ = step.origin;
    }
    uint64_t get(ElementStep& step, int64_t repeat, int64_t lane) const {
        if (stream_) return step.get(stream_->at(repeat, lane), stream_->bits / 8);
        if (fixed_origin_) step.origin = worse(step.origin, fixed_origin_);
        return fixed_.bits;
    }

private:
    const ElementSource* source_ = nullptr;
    std::optional<Stream> stream_;
    Scalar fixed_;
    Origin fixed_origin_ = 0;
};

uint64_t saturated_half(uint64_t bits) {
    float value = real_of({bits, Type::f16});
    saturate(Type::f16, &value, 1);
    store_reals(Type::f16, reinterpret_cast<uint8_t*>(&bits), &value, 1);
    return bits;
}

}  // namespace

void map_elements(const Call& call, const char* types, const Extent& extent,
                  std::initializer_list<ElementResult> results,
                  std::initializer_list<ElementSource> sources) {
    ElementStep step(call);
    if (!step.runs_here()) return;
    const Type from = type_of(*sources.begin()), to = results.begin()->tensor.operand.type;
    const Lanes lanes = step.lanes(extent, std::max(bits_of(from), bits_of(to)));
    if (lanes.empty()) return;
    step.require_type(from, types);
    std::optional<Stream> streams[kMaxResults];
    for (size_t i = 0; i < results.size(); ++i)
        step.writes(streams[i].emplace(step.stream(results.begin()[i].tensor, kUnaryDst, lanes)), lanes);
    Reader readers[kMaxSources];
    for (size_t i = 0; i < sources.size(); ++i)
        readers[i].declare(step, sources.begin()[i], kSourcePorts[i], lanes);
    if (!step.admit(lanes.repeats)) return;
    for (size_t i = 0; i < sources.size(); ++i) readers[i].start(step);
    const bool saturates = to == Type::f16 && step.core.state<SaturationRegister>().floats;
    lanes.for_each_lane([&](int64_t repeat, int64_t lane) {
        step.origin = 0;
        uint64_t values[kMaxSources];
        for (size_t i = 0; i < sources.size(); ++i) values[i] = readers[i].get(step, repeat, lane);
        for (size_t i = 0; i < results.size(); ++i) {
            const uint64_t bits = results.begin()[i].bits_from(values);
            step.put(streams[i]->at(repeat, lane), streams[i]->bits / 8,
                     saturates ? saturated_half(bits) : bits);
        }
    });
}

void choose_elements(const Call& call, const Extent& extent, const Strided& dst, const Operand& choices,
                     bool has_bits, const ElementSource& where_set, const ElementSource& elsewhere) {
    ElementStep step(call);
    if (!step.runs_here()) return;
    const Lanes lanes = step.lanes(extent, bits_of(dst.operand.type));
    if (lanes.empty()) return;
    const Stream result = step.stream(dst, kBinaryDst, lanes);
    step.writes(result, lanes);
    step.reads(choices, has_bits ? "selMask" : "condition",
               {ceil_div(lanes.total_reach(), has_bits ? 8 : 1)});
    Reader readers[2];
    readers[0].declare(step, where_set, kSourcePorts[0], lanes);
    readers[1].declare(step, elsewhere, kSourcePorts[1], lanes);
    if (!step.admit(lanes.repeats)) return;
    for (Reader& reader : readers) reader.start(step);
    lanes.for_each_lane([&](int64_t repeat, int64_t lane) {
        const int64_t index = repeat * lanes.width + lane;
        const uint8_t* byte = choices.ref.address + (has_bits ? index / 8 : index);
        const int bits = has_bits ? 1 << index % 8 : 0xFF;
        const bool is_undefined = !step.inputs_defined() && step.core.shadow.undefined_bits(byte) & bits;
        step.origin = is_undefined ? step.core.shadow.origin(byte, 1) : 0;
        step.put(result.at(repeat, lane), result.bits / 8, readers[!(*byte & bits)].get(step, repeat, lane));
    });
}

Scalar first_element(const Call& call, const Operand& tensor) {
    ElementStep step(call);
    if (!step.runs_here()) return {0, tensor.type};
    step.reads(tensor, "the scalar's tensor", {tensor.element_bytes}, tensor.element_bytes);
    if (!step.admit(1)) return {0, tensor.type};
    const Scalar value = step.get(tensor, 0);
    if (step.origin) step.fault("vector.undefined-result", provenance_of(step.origin).site);
    return value;
}

}  // namespace tilewright
