// A Matmul object with its types erased, and the calls that make it work.
#pragma once

#include "kernel_tiling/cube_tiling.h"
#include "tilewright/operand.h"

namespace tilewright {

// In the order of CubeFormat and of LayoutMode.
enum class MatrixFormat : uint8_t { nd, nz, zn, zz, nn, aligned_nd, scalar, vector, row_major, column_major };
enum class BatchLayout : uint8_t { none, bsngd, sbngd, bngs1s2, normal };

struct MatmulObject;

// The user's own ways into L1 and out of L0C. Blocks are counted as in the untransposed matrix.
using BlockLoader = void (*)(const MatmulObject& object, const Ref& l1, const void* matrix, int row,
                             int column, int rows, int columns);
using TileStorer = void (*)(const MatmulObject& object, const void* place, const Ref& l0c, int rows,
                            int columns, int pitch);

struct Matrix {
    Type type;
    MatrixFormat format;
    BatchLayout layout;
    bool is_shared;  // by the two vector cores of a block
    bool may_be_transposed;
    BlockLoader loader = nullptr;
    Operand data = {};
    bool is_transposed = false;
    bool was_local = false;
    bool is_sparse = false;  // it holds two of each four elements along k
    bool is_scaled = false;  // in MX format
    Operand block_scales = {};
    bool scales_are_transposed = false;
};

// What MatmulConfig asks for, as far as it changes instructions or results.
struct MatmulOptions {
    bool loads_panels;  // MDL
    bool uses_unit_flag;
    bool allows_long_rows;
    bool has_bias_per_batch;
    bool splits_channels;
    bool applies_relu;
    bool pairs_tiles;
    bool gives_partial_sums;
    bool adds_across_cores;
    bool has_whole_tiles;  // BasicBlock
    bool needs_end;
    bool allows_tiles;                // enableGetTensorC
    uint8_t iterations;               // the bits of IterateMode
    uint32_t preload;                 // doMTE2Preload
    uint32_t base_m, base_n, base_k;  // 0 where the config has none
};

struct Extents {
    int64_t m = 0, n = 0, k = 0;
};

// The lengths of the rows and columns of the whole matrices, of which one core's are parts.
struct WholeShape {
    int64_t m = 0, n = 0, ka = 0, kb = 0;
    int64_t result_n = 0;  // 0 for n
    bool is_from_kernel = false;
};

struct MatmulObject {
    // Whether a vector core calls it and the cube core serves it. Otherwise the cube core calls it.
    bool is_client;
    MatmulOptions options;
    Matrix a, b, c;
    bool result_is_local;
    TileStorer storer;

    TCubeTiling tiling = {};
    Extents single = {};
    WholeShape whole = {};
    Operand bias = {}, scales = {}, sparse_index = {}, workspace = {};
    uint64_t scale = 0;
    bool has_scale = false;
    bool in_hf32 = false, hf32_ties_away = false;
    uint64_t user_tiling = 0, user_data = 0;
    // Set when an input or a shape changes: the next Iterate starts from the first tile.
    bool starts_over = true;
};

struct Delivery {
    Operand to;
    int64_t atomic = 0;  // enAtomic
    bool is_sequential = false;
};

enum class Completion : uint8_t { awaited, awaited_later, never_awaited };

struct BatchCall {
    int64_t a_count, b_count;
    int64_t a_stride = 0, b_stride = 0;  // in elements; 0 for that of the layout
    int64_t loops = 1;
};

enum class MatmulInput : uint8_t { a, b, bias, scales };

// Whether the calling core is the cube core of a mixed kernel, whose part is to serve the others.
bool register_matmuls(const Call& call, const void* workspace, int64_t objects);
// For a call whose code the MatmulConfig leaves out, by this field.
void report_left_out(const Call& call, const char* field);
void matmul_init(MatmulObject& object, const TCubeTiling& tiling);
void matmul_set_whole(const Call& call, MatmulObject& object, const WholeShape& shape);
// `bytes` is the size of a tensor in UB.
void matmul_set_input(const Call& call, MatmulObject& object, MatmulInput which, const Operand& data,
                      int64_t bytes);
bool matmul_iterate(const Call& call, MatmulObject& object, bool waits, bool accumulates,
                    const Operand* own_l0c);
// `copy`, in UB, receives the tile too.
void matmul_get_tile(const Call& call, MatmulObject& object, const Delivery& delivery, const Operand* copy);
// Where an Iterate that does not wait has left the next tile, or IterateNBatch the next batch.
Ref matmul_take_result(const Call& call, MatmulObject& object);
void matmul_copy_result(const Call& call, MatmulObject& object, const Operand& to);
void matmul_iterate_all(const Call& call, MatmulObject& object, const Delivery& delivery,
                        Completion completion, bool is_fake);
void matmul_iterate_batch(const Call& call, MatmulObject& object, const Delivery& delivery,
                          const BatchCall& batch, Completion completion);
void matmul_wait(const Call& call, MatmulObject& object);
void matmul_end(MatmulObject& object);

}  // namespace tilewright
