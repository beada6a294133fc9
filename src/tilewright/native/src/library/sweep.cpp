#include "library/sweep.h"

#include <algorithm>

namespace tilewright::library {
namespace {

constexpr int64_t kMaxRepeats = 255;
constexpr int64_t kMaxStride = 255;

// The views of an instruction, dst first, and how to issue it.
class Sweep {
public:
    Sweep(Size size, std::initializer_list<View> views) : size_(size), views_(views) {
        int widest = 16;
        for (const View& view : views) widest = std::max(widest, bits_of(view.operand.type));
        width_ = kRepeatBytes * 8 / widest;
    }

    // Calls issue(extent, operands).
    template <typename Issue>
    void run(const Issue& issue) {
        issue_ = [](const void* self, const Extent& extent, const Strided* operands) {
            (*static_cast<const Issue*>(self))(extent, operands);
        };
        closure_ = &issue;
        choose();
    }

private:
    void choose() {
        if (size_.rows <= 0 || size_.columns <= 0) return;
        bool dense = true, strides_fit = true, has_splat = false;
        for (const View& view : views_) {
            dense &= view.pitch * 8 == size_.columns * bits_of(view.operand.type);
            strides_fit &= view.pitch <= kMaxStride * kBlockBytes;
            has_splat |= view.is_splat;
        }
        if (dense && !has_splat) return emit(Extent::counted(size_.rows * size_.columns), 0, 0, false);
        if (strides_fit && ceil_div(size_.columns, width_) < size_.rows) return down_columns();
        for (int64_t row = 0; row < size_.rows; ++row) {
            has_splat ? along(row) : emit(Extent::counted(size_.columns), row, 0, false);
        }
    }

    void down_columns() {
        for (int64_t row = 0; row < size_.rows; row += kMaxRepeats) {
            for (int64_t column = 0; column < size_.columns; column += width_) {
                const int64_t lanes = std::min(width_, size_.columns - column);
                emit(Extent::repeated(lanes, std::min(kMaxRepeats, size_.rows - row)), row, column, true);
            }
        }
    }

    void along(int64_t row) {
        for (int64_t column = 0; column < size_.columns;) {
            const int64_t lanes = std::min(width_, size_.columns - column);
            const int64_t repeats = std::min(kMaxRepeats, (size_.columns - column) / lanes);
            emit(Extent::repeated(lanes, repeats), row, column, false);
            column += lanes * repeats;
        }
    }

    void emit(const Extent& extent, int64_t row, int64_t column, bool repeats_are_rows) {
        Strided operands[3];
        Strided* next = operands;
        for (const View& view : views_) {
            const int64_t ahead = view.is_splat ? 0 : bytes_of(view.operand.type, width_);
            *next++ = {view.at(row, column).operand, view.is_splat ? 0 : 1,
                       (repeats_are_rows ? view.pitch : ahead) / kBlockBytes};
        }
        issue_(closure_, extent, operands);
    }

    Size size_;
    std::initializer_list<View> views_;
    int64_t width_;
    void (*issue_)(const void*, const Extent&, const Strided*) = nullptr;
    const void* closure_ = nullptr;
};

}  // namespace

View View::at(int64_t row, int64_t column) const {
    View part{advanced(operand, is_splat ? 0 : column), pitch, is_splat};
    part.operand.ref.address += row * pitch;
    return part;
}

View rows_of(const Operand& operand, int64_t columns) {
    return {operand, round_up(bytes_of(operand.type, columns), kBlockBytes)};
}

void map(const Call& call, Operation operation, Size size, const View& dst, const View& src, Scalar scalar) {
    Sweep(size, {dst, src}).run([&](const Extent& extent, const Strided* operands) {
        unary(call, operation, extent, operands[0], operands[1], scalar);
    });
}

void combine(const Call& call, Operation operation, Size size, const View& dst, const View& a,
             const View& b) {
    Sweep(size, {dst, a, b}).run([&](const Extent& extent, const Strided* operands) {
        binary(call, operation, extent, operands[0], operands[1], operands[2]);
    });
}

void convert(const Call& call, Rounding rounding, Size size, const View& dst, const View& src) {
    Sweep(size, {dst, src}).run([&](const Extent& extent, const Strided* operands) {
        cast(call, rounding, extent, operands[0], operands[1]);
    });
}

Rounding nearest(Type from, Type to) {
    const bool names_none = bits_of(to) > bits_of(from) || from == Type::i32;
    return names_none ? Rounding::none : Rounding::even;
}

void move(const Call& call, Size size, const View& dst, const View& src) {
    const Type from = src.operand.type, to = dst.operand.type;
    if (from != to) return convert(call, nearest(from, to), size, dst, src);
    Sweep(size, {dst, src}).run([&](const Extent& extent, const Strided* operands) {
        masked_copy(call, extent, operands[0], operands[1]);
    });
}

void fold_rows(const Call& call, Operation operation, Size size, const View& dst, const View& src) {
    const View total{dst.operand};
    if (size.rows == 1) return move(call, size, total, src);
    combine(call, operation, {1, size.columns}, total, src, src.at(1));
    combine(call, operation, {size.rows - 2, size.columns}, total, src.at(2), total);
}

void reduce_short_rows(const Call& call, Reduction reduction, Size size, const Operand& dst,
                       int64_t dst_stride, const View& src) {
    for (int64_t row = 0; row < size.rows; row += kMaxRepeats) {
        reduce_groups(call, reduction, Group::repeat,
                      Extent::repeated(size.columns, std::min(kMaxRepeats, size.rows - row)),
                      advanced(dst, row * dst_stride), dst_stride,
                      {src.at(row).operand, 1, src.pitch / kBlockBytes});
    }
}

}  // namespace tilewright::library
