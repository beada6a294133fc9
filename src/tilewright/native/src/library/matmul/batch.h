// The products of a batch, each as an object of its own.
#pragma once

#include "tilewright/matmul.h"

namespace tilewright {

class ProductBatch {
public:
    ProductBatch(const Call& call, const MatmulObject& object, const BatchCall& counts, bool is_dense);

    int64_t size() const { return size_; }
    MatmulObject product(int64_t index) const;
    // In bytes.
    int64_t result_offset(int64_t index) const;
    int64_t result_bytes() const { return result_offset(size_); }
    // Whether this product is added to an earlier one, as when C has no G axis.
    bool adds_to_earlier(int64_t index) const { return index % summed_ != 0; }

private:
    // The axes of SetALayout and its like, with N and G as one.
    struct Axes {
        int64_t b, s, heads, d;
    };
    struct Place {
        int64_t offset, row_pitch;  // in elements
    };

    static Place place(const Matrix& matrix, const Axes& axes, int64_t index, int64_t rows, int64_t columns);
    Place result_place(int64_t index) const;

    const MatmulObject& object_;
    BatchCall counts_;
    int64_t size_ = 0;
    int64_t summed_ = 1;
    bool is_dense_;
};

}  // namespace tilewright
