#include "host/contiguous.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "acl/framework.h"
#include "host/command.h"

namespace tilewright {
namespace {

std::vector<ContiguousCopy> copies_asked_for;

int64_t bytes_of_copy(const ContiguousCopy& copy) {
    return std::reduce(copy.shape.begin(), copy.shape.end(), copy.element_bytes, std::multiplies());
}

// Gives the end of what it wrote.
uint8_t* gather_axes(const ContiguousCopy& copy, size_t axis, const uint8_t* from, uint8_t* to) {
    if (axis == copy.shape.size()) return std::copy_n(from, copy.element_bytes, to);
    for (int64_t index = 0; index < copy.shape[axis]; ++index)
        to = gather_axes(copy, axis + 1, from + index * copy.strides[axis] * copy.element_bytes, to);
    return to;
}

}  // namespace

void ContiguousCopy::make(void* stream) const {
    auto* const target = static_cast<uint8_t*>(to.get());
    const framework::View whole{target, bytes_of_copy(*this), {}};
    framework::BuiltIn task("AutoContiguous", {}, stream);
    task.reads(framework::view_of(from, element_bytes, shape, strides));
    task.writes(whole);
    gather_axes(*this, 0, from, target);
    task.has_written(whole);
}

std::vector<ContiguousCopy> take_contiguous_copies() { return std::exchange(copies_asked_for, {}); }

void allocate_contiguous_copy(Command& command, JsonObject& answer) {
    ContiguousCopy copy{address_in(command.word()), command.integer(), command.integers(),
                        command.integers()};
    void* const address = framework::allocate(bytes_of_copy(copy), {});
    if (!address) throw CommandFailed{"out of device memory"};
    copy.to.reset(address, framework::release);
    copies_asked_for.push_back(std::move(copy));
    answer.with("address", reinterpret_cast<uint64_t>(address));
}

}  // namespace tilewright
