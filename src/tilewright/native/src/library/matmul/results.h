// How the tiles of a product get from the cube core to where the caller wants them.
#pragma once

#include "instructions/cube_service.h"
#include "library/matmul/engine.h"

namespace tilewright {

// What the cube core has left in GM for the caller to fetch.
struct StoredResult {
    Operand data;
    Footprint bytes;
    std::optional<Tile> tile;
    std::optional<Signal> ready;
};

// Each of these three runs on the cube core.
void deliver(const Call& call, Engine& engine, const Delivery& delivery);
// Writes the tile densely at `to`.
StoredResult store_tile(const Call& call, Engine& engine, const Operand& to, const OnCube& cube);
// Computes and delivers all tiles that are left.
void compute_all(const Call& call, Engine& engine, Delivery delivery);

// On the calling core: waits for the result, and copies it.
void fetch(const Call& call, const MatmulObject& object, const StoredResult& result,
           const Delivery& delivery);
// Results reach the UB of another core through GM.
bool is_staged(const Delivery& delivery);

int64_t tile_bytes(const MatmulObject& object);
int64_t extent_of(const Footprint& place);

}  // namespace tilewright
