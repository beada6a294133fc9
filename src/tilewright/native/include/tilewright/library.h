// The high-level APIs, which the runtime makes of basic instructions. An Operand{} is one that is left out.
#pragma once

#include "tilewright/vector.h"

namespace tilewright::library {

// Where a call keeps its intermediate values: in the tensor that it was given, or else in the free UB.
struct WorkArea {
    Ref ref = {};
    int64_t bytes = 0;
    bool is_given = false;
};

struct Request {
    Call call;
    WorkArea area = {};
    bool reuses_source = false;  // isReuseSource, where the API acts on it
};

// Rows of `columns` elements, of which the first `valid` count in a reduction.
struct Matrix {
    int64_t rows;
    int64_t columns;
    int64_t valid = columns;
    bool is_nz = false;  // only the SoftMax family takes that format
};

// A tensor, or where there is none a scalar.
struct Argument {
    Operand tensor = {};
    Scalar scalar = {};
};

// Lane by lane.

// clang-format off
enum class Function : uint8_t {
    sigmoid, silu, swish, gelu, faster_gelu, faster_gelu_v2, swiglu, geglu, reglu,
    exp, log, log2, log10, power,
    sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, lgamma, digamma,
    floor, ceil, round, trunc, frac, sign, fmod, clamp_max, clamp_min, axpy, bit_xor,
};
// clang-format on

// `parameter` is the function's one number, if it has one: a factor, a bound or a count of terms.
void apply(const Request& request, Function function, int64_t count, const Operand& dst,
           const Argument& first, const Argument& second = {}, float parameter = 0);
void arange(const Request& request, const Operand& dst, Scalar first, Scalar step, int64_t count);

// Softmax.

struct Softmax {
    enum class Form : uint8_t { plain, simple, logarithm, flash, flash_v2 };

    Form form;
    Matrix shape;
    Operand dst;
    Operand src;
    Operand sum = {};
    Operand max = {};
    Operand earlier_sum = {};
    Operand earlier_max = {};
    Operand rescale = {};
    Operand own_max = {};
    bool is_packed = false;  // whether each statistic of a row is one element, rather than a block of copies
};
void softmax(const Request& request, const Softmax& what);
// For a call that trusts its tiling, which was made for the shape `tiled`.
void recommend_same_shape(const Call& call, const Matrix& shape, const Matrix& tiled);
// What SoftmaxFlashV3 has besides.
struct Centring {
    Operand mean;
    Operand earlier_mean;
    int64_t round;
    int64_t parts;
    float alpha;
};
void centred_softmax(const Request& request, const Softmax& what, const Centring& centring);
void softmax_gradient(const Request& request, const Matrix& shape, const Operand& dst, const Operand& grad,
                      const Operand& src, bool only_sums);
bool adjust_softmax(const Call& call, const Matrix& shape, const Operand& result, const Operand& max,
                    bool is_packed, uint32_t from, Scalar to);

// Norms.

struct Norm {
    Matrix shape;
    float epsilon;
    Operand dst;
    Operand src;
    Operand gamma = {};
    Operand beta = {};
    Operand mean = {};
    Operand variance = {};
    Operand rstd = {};
};
void layer_norm(const Request& request, const Norm& norm);
void deep_norm(const Request& request, const Norm& norm, float alpha, const Operand& addend);
void rms_norm(const Request& request, const Norm& norm);
void batch_norm(const Request& request, const Norm& norm);
// The shape is that of one group: a row for each channel.
void group_norm(const Request& request, const Norm& norm, int64_t images, int64_t groups);
// These two read the mean and the variance.
void normalize(const Request& request, const Norm& norm);
void layer_norm_gradient(const Request& request, const Norm& norm, const Operand& dy,
                         const Operand& normalized);
void affine_gradients(const Request& request, const Matrix& shape, const Operand& gamma, const Operand& beta,
                      const Operand& normalized, const Operand& dy);

struct Moments {
    Operand mean;
    Operand variance;
};
struct WelfordStep {
    int64_t count;
    int64_t carried;  // lanes from `count` up to this are copied
    float weight;
};
void welford_update(const Request& request, const Moments& dst, const Moments& src, const Operand& x,
                    const WelfordStep& step);
struct WelfordCounts {
    Operand of_lanes;
    int64_t lanes;
    int64_t head_lanes;
    float head;
    float tail;
    float weight;
};
void welford_finalize(const Request& request, const Moments& dst, const Moments& src,
                      const WelfordCounts& counts);

// Reductions.

enum class Total : uint8_t { sum, mean, max, min, product, any, all };
struct Totals {
    Total total;
    Matrix shape;
    bool of_rows = true;
    bool widens = false;
    bool is_by_pattern = false;
};
void reduce(const Request& request, Totals totals, const Operand& dst, const Operand& src);
void reduce_xor_sum(const Request& request, const Operand& dst, const Operand& src0, const Operand& src1,
                    int64_t count);
void running_sum(const Request& request, const Matrix& shape, bool along_rows, const Operand& dst,
                 const Operand& last_row, const Operand& src);

// Sorting.

inline constexpr int64_t kRecordBytes = 8;
void sort(const Call& call, const Operand& dst, const Operand& scores, const Operand& indices,
          const Operand& spare, int64_t repeats, bool fully);
void extract(const Call& call, const Operand& scores, const Operand& indices, const Operand& records,
             int64_t repeats);
struct Ranking {
    Matrix shape;
    int64_t k;
    bool largest;
    bool is_small;
    Operand scores;
    Operand indices;
    Operand finished;
};
void top_k(const Request& request, const Ranking& ranking, const Operand& scores, const Operand& indices);

// Layouts.

void broadcast(const Request& request, const Operand& dst, const Matrix& to, const Operand& src,
               const Matrix& from);
void pad(const Request& request, const Operand& dst, const Operand& src, const Matrix& shape, int64_t left,
         int64_t right, Scalar value);
void unpad(const Request& request, const Operand& dst, const Operand& src, const Matrix& shape);
struct Heads {
    int64_t batches;
    int64_t heads;
    int64_t rows;
    int64_t columns;
};
// `scene` is the number of the vendor's TransposeType.
void transpose(const Request& request, const Operand& dst, const Operand& src, int scene, const Heads& shape);
struct Volumes {
    int64_t images;
    int64_t channels;
    int64_t depth;
    int64_t pixels;
};
// The plain format is NCDHW. The other is FRACTAL_Z_3D, or else NDC1HWC0.
void trans_data(const Request& request, const Operand& dst, const Operand& src, const Volumes& shape,
                bool is_fractal, bool to_plain);

// Quantising and filtering. A tensor of scales or offsets has one for each column.

void quantise(const Request& request, const Matrix& shape, const Operand& dst, const Operand& src,
              const Argument& scale, const Argument& offset);
void dequantise(const Request& request, const Matrix& shape, const Operand& dst, const Operand& src,
                const Argument& scale);
// With `by_row` they have `groups` for each row, and else `groups` rows.
void antiquantise(const Request& request, const Matrix& shape, const Operand& dst, const Operand& src,
                  const Argument& scale, const Argument& offset, int64_t groups, bool by_row);

struct ByteMask {
    Operand tensor;
    int64_t columns;
    bool may_change = true;  // where its rows have padding, the vendor's code closes them up in place
};
void select_by_bytes(const Request& request, const Matrix& shape, const Operand& dst,
                     const Argument& where_zero, const Argument& elsewhere, const ByteMask& mask);
void drop_out(const Request& request, const Matrix& shape, const Operand& dst, const Operand& src,
              const ByteMask& mask, bool has_bits, float kept_share);

// What the host's size functions answer.

struct WorkBytes {
    uint32_t max_bytes;
    uint32_t min_bytes;
};
// So many bytes for each lane that is worked on at once, and `extra` besides.
struct WorkRate {
    int64_t lane_bytes;
    int64_t extra_bytes;
};
WorkRate work_rate(Function function, Type type);

}  // namespace tilewright::library
