// What the functions of SetCheckSupport and SetOpSelectFormat are given.
#pragma once

#include "graph/tensor.h"

namespace ge {

// Only a graph compiler makes one, so such functions are compiled but can never be called.
class Operator {
public:
    Operator() = delete;

    size_t GetInputsSize() const { __builtin_trap(); }
    TensorDesc GetInputDesc(uint32_t) const { __builtin_trap(); }
    TensorDesc GetOutputDesc(uint32_t) const { __builtin_trap(); }
    TensorDesc GetInputDescByName(const char*) const { __builtin_trap(); }
    TensorDesc GetOutputDescByName(const char*) const { __builtin_trap(); }
    template <typename T>
    graphStatus GetAttr(const char*, T&) const {
        __builtin_trap();
    }
};

}  // namespace ge
