// `dst = a * b` and `bits = a < b` on whole tensors. The work is done by the assignment.
#pragma once

#include "ascendc/vector/params.h"

namespace tilewright {

// An operator has no default arguments, so the conversion to this notes the caller's line.
struct WholeTensor {
    template <typename T>
    WholeTensor(const AscendC::LocalTensor<T>& tensor, TILEWRIGHT_SITE)
        : strided{operand(tensor)}, size(tensor.GetSize()), site(site) {}

    Strided strided;
    int64_t size;
    Site site;
};

struct TensorArithmetic {
    template <typename T>
    void Run(const AscendC::LocalTensor<T>& dst) const {
        // And and Or count 32-bit elements in halves.
        const bool bitwise = operation == Operation::bit_and || operation == Operation::bit_or;
        const auto lanes = [&](Strided whole) {
            if (bitwise && sizeof(T) == 4) whole.operand = {whole.operand.ref, Type::u16, 2};
            return whole;
        };
        const int64_t count = int64_t{dst.GetSize()} * (bitwise && sizeof(T) == 4 ? 2 : 1);
        binary({name, left.site}, operation, Extent::counted(count), lanes({operand(dst)}),
               lanes(left.strided), lanes(right.strided));
    }

    const char* name;
    Operation operation;
    WholeTensor left;
    WholeTensor right;
};

struct TensorComparison {
    template <typename T>
    void Run(const AscendC::LocalTensor<T>& dst) const {
        compare({name, left.site}, relation, Extent::counted(left.size), operand(dst), left.strided,
                {&right.strided});
    }

    const char* name;
    Relation relation;
    WholeTensor left;
    WholeTensor right;
};

}  // namespace tilewright

#define TILEWRIGHT_OPERATOR(symbol, Result, meaning)                                  \
    inline tilewright::Result operator symbol(const tilewright::WholeTensor& left,    \
                                              const tilewright::WholeTensor& right) { \
        return {"operator" #symbol, tilewright::meaning, left, right};                \
    }

namespace AscendC {

TILEWRIGHT_OPERATOR(+, TensorArithmetic, Operation::add)
TILEWRIGHT_OPERATOR(-, TensorArithmetic, Operation::sub)
TILEWRIGHT_OPERATOR(*, TensorArithmetic, Operation::mul)
TILEWRIGHT_OPERATOR(/, TensorArithmetic, Operation::div)
TILEWRIGHT_OPERATOR(&, TensorArithmetic, Operation::bit_and)
TILEWRIGHT_OPERATOR(|, TensorArithmetic, Operation::bit_or)
TILEWRIGHT_OPERATOR(<, TensorComparison, Relation::less)
TILEWRIGHT_OPERATOR(>, TensorComparison, Relation::greater)
TILEWRIGHT_OPERATOR(<=, TensorComparison, Relation::less_equal)
TILEWRIGHT_OPERATOR(>=, TensorComparison, Relation::greater_equal)
TILEWRIGHT_OPERATOR(==, TensorComparison, Relation::equal)
TILEWRIGHT_OPERATOR(!=, TensorComparison, Relation::not_equal)

}  // namespace AscendC

#undef TILEWRIGHT_OPERATOR
