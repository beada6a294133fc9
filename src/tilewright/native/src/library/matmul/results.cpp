#include "library/matmul/results.h"

#include "instructions/moves.h"

namespace tilewright {

void deliver(const Call& call, Engine& engine, const Delivery& delivery) {
    const Footprint place = place_of(engine.object, engine.tile(), delivery);
    engine.drain(call, after_bytes(delivery.to, place.offset), place.inner.bytes, delivery.atomic);
}

StoredResult store_tile(const Call& call, Engine& engine, const Operand& to, const OnCube& cube) {
    const Delivery dense{to, 0, true};
    deliver(call, engine, dense);
    return {to, place_of(engine.object, engine.tile(), dense), engine.tile(), cube.reply()};
}

int64_t extent_of(const Footprint& place) { return place.inner.count * place.inner.bytes; }

void fetch(const Call& call, const MatmulObject& object, const StoredResult& result,
           const Delivery& delivery) {
    Core& core = current_core();
    await(result.ready);
    Footprint read = result.bytes, written = result.tile ? place_of(object, *result.tile, delivery) : read;
    if (object.c.format == MatrixFormat::aligned_nd && result.tile)
        read.bytes = written.bytes = read.inner.bytes;
    copy_spans(call, delivery.to, written, result.data, read);
    // The next request lets the cube core write there again.
    follow(core, Pipe::MTE3, Pipe::MTE2);
}

bool is_staged(const Delivery& delivery) {
    return delivery.to.ref.space == Space::UB && !architecture().is_coupled();
}

int64_t tile_bytes(const MatmulObject& object) {
    return bytes_of(object.c.type, object.tiling.baseM * round_up(object.tiling.baseN, kBlockBytes));
}

void compute_all(const Call& call, Engine& engine, Delivery delivery) {
    while (engine.advance()) {
        engine.compute(call, false, true);
        deliver(call, engine, delivery);
        if (delivery.is_sequential)
            delivery.to.ref.address += extent_of(place_of(engine.object, engine.tile(), delivery));
    }
}

}  // namespace tilewright
