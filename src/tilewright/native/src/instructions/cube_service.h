// How a vector core has the cube core of its block work for it.
#pragma once

#include <functional>
#include <optional>

#include "instructions/cross_core.h"

namespace tilewright {

// While one lives, instructions are issued on the cube core, after all that the caller has stored.
// On the cube core itself it changes nothing. A coupled core finishes all its work at both ends.
class OnCube {
public:
    explicit OnCube(const Call& call);
    ~OnCube();
    OnCube(const OnCube&) = delete;
    OnCube& operator=(const OnCube&) = delete;

    // Fires when the results so far are written. None where the cube core is the caller.
    std::optional<Signal> reply(Pipe pipe = Pipe::FIX) const;

private:
    Core& caller_;
    std::optional<LibraryCall> library_;
};

void await(const std::optional<Signal>& reply);
// Lets the block's other vector core make its next request, as on the chip they take turns.
void yield_to_partner();

// Room in the calling core's part of the system workspace, through which data passes between UB and the cube.
class Stage {
public:
    Operand room_for(const Call& call, const Operand& like, int64_t bytes);

private:
    int64_t offset_ = 0, bytes_ = 0;
};

// Where a vector core's tensor in L1 really is: the cube core keeps one for each of them.
Operand in_cube_memory(const Operand& operand);

// Whether `dst` is in L1, and REGIST_MATMUL_OBJ has made the cube core this core's server.
bool is_for_the_cube(const Operand& dst);
// A client's copy into L1, which the cube core makes for it. `issue` gets its destination and a source in GM.
void copy_to_cube(const Call& call, const Operand& dst, const Operand& src,
                  const std::function<void(const Operand&, const Operand&)>& issue);

}  // namespace tilewright
