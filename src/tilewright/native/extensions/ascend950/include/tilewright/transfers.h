// The copies, loads and locks that this architecture adds. Pitches are in bytes, from start to start.
#pragma once

#include "tilewright/cube.h"

namespace tilewright {

struct CopyLoop {
    int64_t count = 1, source_pitch = 0, destination_pitch = 0;
};

// One axis of an N-dimensional copy, in elements.
struct CopyAxis {
    int64_t size = 1, source_stride = 0, destination_stride = 0, left = 0, right = 0;
};
inline constexpr int kMaxCopyAxes = 5;

// What earlier calls have set for the copies that follow.
struct TransferRegisters {
    enum Path { gm_to_ub, ub_to_gm, gm_to_l1, kPathCount };

    CopyLoop loops[kPathCount][2];  // inner, then outer
    CopyAxis axes[kMaxCopyAxes];
    Scalar axis_padding;
    // The last three count blocks.
    struct {
        int64_t matrices = 0, row_stride = 0, column_block_stride = 0, matrix_stride = 0;
    } fractals;
    int64_t result_row_step = 0;
};
TransferRegisters& transfer_registers();

// A number that was cast to a pointer stays a number on a core that lacks the memory. This places it.
Operand in_memory(Space space, Operand raw);

struct StridedRows {
    int64_t bytes;
    CopyLoop rows;
    Padding padding = {};
    bool fills_from_register = false;  // with SetPadValue's value, even if no padding is asked for
    bool is_compact = false;           // the rows adjoin in local memory, and only the last is padded
};

// Between GM and UB or L1, inside the loops of their path.
void copy_strided(const Call& call, const Operand& dst, const Operand& src, const StridedRows& copy);
// As copy_elements(), copy_blocks() and copy_padded(), with those loops and the routes between UB and L1.
// `sub_block` is the vector core whose UB a cube core writes.
void transfer_elements(const Call& call, const Operand& dst, const Operand& src, int64_t count,
                       int64_t sub_block = 0);
void transfer_blocks(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                     int64_t sub_block = 0);
void transfer_padded(const Call& call, const Operand& dst, const Operand& src, const Bursts& bursts,
                     const Padding& padding, bool is_compact);
// With no `filler`, padding repeats the nearest element.
void copy_axes(const Call& call, const Operand& dst, const Operand& src, const CopyAxis* axes,
               const Scalar* filler);
void clear_axis_cache();
// As copy_nd_to_nz(), with wider fields and also from UB. With `by_columns` the source is transposed.
void transfer_to_nz(const Call& call, const Operand& dst, const Operand& src, const NdToNz& shape,
                    bool by_columns);

// A rectangle of units: fractals, or for scales blocks.
struct TileLoad {
    int64_t first_row, first_column, rows, columns, source_stride, destination_stride;
};
void load_tile(const Call& call, const Operand& dst, const Operand& src, const TileLoad& tile,
               bool transposes);
// `factor` is the address in L0A or L0B of what they scale.
void load_scales(const Call& call, const Operand& factor, const Operand& src, const TileLoad& tile);

// Where a result goes. With it, the strides of a Drain count elements, and lines of L0C.
struct ResultPlace {
    enum class Layout : uint8_t { nz, rows, columns } layout;
    int64_t halves = 0;  // 1: each vector core gets half of the rows; 2: half of the columns
    int64_t sub_block = 0;
    int64_t row_step = 1;
};
void place_result(const Call& call, const Operand& dst, const Operand& src, const Operand* scales, Drain how,
                  const ResultPlace& place);

void lock_mutex(const Call& call, Pipe pipe, int64_t id, bool waits);
void unlock_mutex(const Call& call, Pipe pipe, int64_t id);
uint8_t take_mutex_id(const Call& call);
void release_mutex_id(int64_t id);

}  // namespace tilewright
