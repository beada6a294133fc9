// LoadData for convolutions: part of the matrix of windows is gathered, then laid out for Mmad.
#include "instructions/cube/cube_step.h"
#include "link/settings.h"
#include "machine/launch_state.h"
#include "tilewright/rules.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxMapSide = 32767;

struct WindowRegisters {
    void finish(Core& core) const {
        if (padding.bits) core.left_modes.window_padding = core.launch->site;
    }

    FeatureMap maps[2];
    Scalar padding;
    WindowRepeat repeat;
    int64_t boundary_bytes = 0;
};

// The matrix of windows over a map whose channels lie in planes of one line each; the last may be narrower.
class Unfolding {
public:
    Unfolding(const WindowLoad& load, const FeatureMap& map, const WindowRepeat& repeat, Type type)
        : load_(load),
          map_(map),
          repeat_(repeat),
          line_(line_length(type)),
          taps_(load.across.size * load.down.size),
          whole_planes_(load.channels / line_),
          narrow_bytes_(bytes_of(type, load.channels % line_)),
          plane_bytes_(map.height * map.width * kBlockBytes),
          across_(positions(map.width + map.left + map.right, load.across)),
          down_(positions(map.height + map.top + map.bottom, load.down)),
          rows_per_repeat_(round_up(load.rows, kFractalLines)),
          strips_per_repeat_(ceil_div(load.columns, line_)) {}

    bool fits_map() const { return across_ > 0 && down_ > 0; }
    // Whether the part covers some of the matrix's last fractals.
    bool reaches_last_row() const {
        return round_up(load_.first_row + load_.rows, kFractalLines) >= across_ * down_;
    }
    bool reaches_last_column() const {
        return round_up(load_.first_column + load_.columns, line_) >= load_.channels * taps_;
    }
    // A strip is a column of lines.
    int64_t strips() const { return strips_per_repeat_ * (repeat_.along_columns ? repeat_.count : 1); }
    int64_t rows() const { return (row_repeats() - 1) * rows_per_repeat_ + load_.rows; }

    void declare_reads(Step& step, const Operand& src) const {
        const int64_t last_row = first_row(row_repeats() - 1) + load_.rows - 1;
        if (load_.first_row >= across_ * down_) return;
        const int64_t low = nearest_pixel(load_.first_row, 0);
        const int64_t high = nearest_pixel(std::min(last_row, across_ * down_ - 1), taps_ - 1);
        const int64_t first = source_strip(0) / taps_, last = source_strip(strips() - 1) / taps_;
        const auto declare = [&](int64_t plane, int64_t planes, int64_t pixel_bytes) {
            step.reads(src, "src",
                       {(high - low + 1) * pixel_bytes,
                        {planes, plane_bytes_},
                        {},
                        plane * plane_bytes_ + low * pixel_bytes});
        };
        declare(first, std::min(last + 1, whole_planes_) - first, kBlockBytes);
        if (last >= whole_planes_) declare(whole_planes_, 1, narrow_bytes_);
    }

    // Calls copy(offset among the strips, offset in the map, bytes) for all but the padding.
    template <typename Copy>
    void gather(int64_t strip_bytes, Copy&& copy) const {
        for (int64_t strip = 0; strip < strips(); ++strip) {
            const int64_t source = source_strip(strip), whole_strips = whole_planes_ * taps_;
            const bool is_narrow = source >= whole_strips;
            const int64_t bytes = is_narrow ? narrow_bytes_ : kBlockBytes;
            const int64_t pieces = bytes ? kBlockBytes / bytes : 0;
            const int64_t plane = std::min(source / taps_, whole_planes_) * plane_bytes_;
            for (int64_t piece = 0; piece < pieces; ++piece) {
                const int64_t tap = is_narrow ? (source - whole_strips) * pieces + piece : source % taps_;
                if (tap >= taps_) break;
                for_each_run(tap, !is_narrow, [&](int64_t row, int64_t pixel, int64_t count) {
                    copy(strip * strip_bytes + row * kBlockBytes + piece * bytes, plane + pixel * bytes,
                         count * bytes);
                });
            }
        }
    }

private:
    static int64_t positions(int64_t length, const WindowAxis& axis) {
        const int64_t room = length - (axis.size - 1) * axis.dilation - 1;
        return room < 0 ? 0 : room / axis.stride + 1;
    }
    int64_t row_repeats() const { return repeat_.along_columns ? 1 : repeat_.count; }
    int64_t first_row(int64_t repeat) const {
        return load_.first_row + repeat * repeat_.stride * kFractalLines;
    }
    int64_t source_strip(int64_t strip) const {
        return load_.first_column / line_ + strip / strips_per_repeat_ * repeat_.stride +
               strip % strips_per_repeat_;
    }
    int64_t y_of(int64_t row, int64_t tap) const {
        return row / across_ * load_.down.stride + tap / load_.across.size * load_.down.dilation - map_.top;
    }
    int64_t x_of(int64_t row, int64_t tap) const {
        return row % across_ * load_.across.stride + tap % load_.across.size * load_.across.dilation -
               map_.left;
    }
    int64_t nearest_pixel(int64_t row, int64_t tap) const {
        const int64_t pixel = y_of(row, tap) * map_.width + std::clamp(x_of(row, tap), 0L, map_.width - 1);
        return std::clamp(pixel, 0L, map_.height * map_.width - 1);
    }

    // Calls visit(row of the result, pixel, count) for rows in which this tap meets neighbouring pixels.
    template <typename Visit>
    void for_each_run(int64_t tap, bool may_join, Visit&& visit) const {
        for (int64_t repeat = 0; repeat < row_repeats(); ++repeat) {
            const int64_t first = first_row(repeat), end = std::min(first + load_.rows, across_ * down_);
            for (int64_t row = first, count; row < end; row += count) {
                const int64_t y = y_of(row, tap), x = x_of(row, tap);
                count = 1;
                if (y < 0 || y >= map_.height || x < 0 || x >= map_.width) continue;
                if (may_join && load_.across.stride == 1)
                    count = std::min({end - row, across_ - row % across_, map_.width - x});
                visit(repeat * rows_per_repeat_ + row - first, y * map_.width + x, count);
            }
        }
    }

    const WindowLoad& load_;
    const FeatureMap& map_;
    const WindowRepeat& repeat_;
    const int64_t line_, taps_, whole_planes_, narrow_bytes_, plane_bytes_, across_, down_;
    const int64_t rows_per_repeat_, strips_per_repeat_;
};

// How the gathered strips become fractals of L0A or L0B.
struct Arrangement {
    Arrangement(const Unfolding& unfolding, Type type, bool to_right, bool transposes)
        : type(type),
          to_right(to_right),
          transposes(transposes || to_right),
          parts(this->transposes ? fractals_in_square(type) : 1),
          down(ceil_div(unfolding.rows(), kFractalLines)),
          across(ceil_div(unfolding.strips(), parts)),
          strip_bytes(down * kFractalBytes),
          fractals(across * (to_right || (transposes && in_nz) ? ceil_div(unfolding.rows(), line_length(type))
                                                               : down * parts)) {}

    int64_t gathered_bytes() const { return across * parts * strip_bytes; }

    // Calls put(offset in the destination, fractal).
    template <typename Put>
    void place(const uint8_t* strips, Put&& put) const {
        alignas(64) uint8_t square[kMaxSquareBytes], transposed[kMaxSquareBytes];
        for (int64_t i = 0; i < down; ++i) {
            for (int64_t j = 0; j < across; ++j) {
                const uint8_t* from = strips + j * parts * strip_bytes + i * kFractalBytes;
                if (!transposes) {
                    put((in_nz ? j * down + i : i * across + j) * kFractalBytes, from);
                    continue;
                }
                for (int64_t part = 0; part < parts; ++part)
                    std::memcpy(square + part * kFractalBytes, from + part * strip_bytes, kFractalBytes);
                transpose_square(type, transposed, square);
                for (int64_t part = 0; part < parts; ++part) {
                    const int64_t depth = i * parts + part;
                    const int64_t fractal = to_right || in_nz ? depth * across + j : j * down * parts + depth;
                    if (fractal < fractals) put(fractal * kFractalBytes, transposed + part * kFractalBytes);
                }
            }
        }
    }

    const Type type;
    const bool to_right, transposes;
    const bool in_nz = settings().left_factor_in_nz;
    const int64_t parts, down, across, strip_bytes, fractals;
};

bool require_axis(Step& step, const WindowAxis& axis, const char* size, const char* stride,
                  const char* dilation) {
    return step.require_range(size, axis.size, 0, 511) && step.require_range(stride, axis.stride, 0, 63) &&
           step.require_range(dilation, axis.dilation, 0, 255);
}

bool require_valid(CubeStep& step, const Operand& dst, const Operand& src, const WindowLoad& load) {
    if (!step.require_space(src, "src", Space::L1) || !step.require_l0(dst)) return false;
    if (!step.require_type(src.type,
                           load.transposes || dst.ref.space == Space::L0B ? "load3d.transposed" : "load3d"))
        return false;
    const int64_t line = line_length(src.type), rest = load.channels % line;
    const bool divides_line =
        rest == 0 || (rest % 4 == 0 && line % rest == 0 && bytes_of(src.type, rest) >= 4);
    return step.require_range("channelSize", load.channels, 0, 65535) &&
           step.require(divides_line, "channelSize", load.channels,
                        "whole blocks of 32 B, and at most 4, 8, 16 or 32 more") &&
           step.require_range("kExtension", load.columns, 0, 65535) &&
           step.require_range("mExtension", load.rows, 0, 65535) &&
           step.require_range("kStartPt", load.first_column, 0, 65535) &&
           step.require_multiple("kStartPt", load.first_column, line) &&
           step.require_range("mStartPt", load.first_row, 0, 32767) &&
           require_axis(step, load.across, "filterW", "strideW", "dilationFilterW") &&
           require_axis(step, load.down, "filterH", "strideH", "dilationFilterH");
}

// The register has 32 bits, of which a narrower element takes the lowest.
uint32_t padding_word(const Scalar& value, Type type) {
    if (bits_of(type) == 32) return value.bits;
    return bits_of(type) == 16 ? (value.bits & 0xFFFF) * 0x10001 : (value.bits & 0xFF) * 0x1010101;
}

void move(Step& step, const Operand& dst, const Operand& src, const Unfolding& unfolding,
          const Arrangement& arrangement, uint32_t padding) {
    std::vector<uint32_t> words(arrangement.gathered_bytes() / sizeof padding, padding);
    auto* strips = reinterpret_cast<uint8_t*>(words.data());
    unfolding.gather(arrangement.strip_bytes, [&](int64_t to, int64_t from, int64_t bytes) {
        std::memcpy(strips + to, src.ref.address + from, bytes);
    });
    arrangement.place(strips, [&](int64_t to, const uint8_t* fractal) {
        std::memcpy(dst.ref.address + to, fractal, kFractalBytes);
    });
    if (step.inputs_defined()) return;

    Shadow& shadow = step.core.shadow;
    Origin origin = 0;
    std::fill(words.begin(), words.end(), 0);
    unfolding.gather(arrangement.strip_bytes, [&](int64_t to, int64_t from, int64_t bytes) {
        origin = worse(origin, read_state(shadow, src.ref.address + from, bytes, strips + to));
    });
    arrangement.place(strips, [&](int64_t to, const uint8_t* mask) {
        write_state(shadow, dst.ref.address + to, kFractalBytes, mask, origin);
    });
}

WindowRegisters& registers() { return current_core().state<WindowRegisters>(); }

}  // namespace

void set_feature_map(const FeatureMap& map, bool is_right) { registers().maps[is_right] = map; }
void set_window_padding(const Scalar& value) {
    registers().padding = value;
    current_core().left_modes.window_padding = 0;
}
void set_window_repeat(const WindowRepeat& repeat) { registers().repeat = repeat; }
void set_window_boundary(int64_t bytes) { registers().boundary_bytes = bytes; }

void load_windows(const Call& call, const Operand& dst, const Operand& src, const WindowLoad& load) {
    CubeStep step(call, Pipe::MTE1, "load3d");
    if (!step.runs_here() || !require_valid(step, dst, src, load)) return;
    const WindowRegisters& set = registers();
    const FeatureMap& map = set.maps[load.uses_right_map];
    if (!step.require_range("l1H", map.height, 0, kMaxMapSide) ||
        !step.require_range("l1W", map.width, 0, kMaxMapSide) ||
        !step.require_range("repeatTime", set.repeat.count, 0, 255) ||
        !step.require_range("repeatStride", set.repeat.stride, 0, 65535))
        return;
    for (const int64_t extent : {map.height, map.width, load.channels, load.rows, load.columns,
                                 load.across.size, load.down.size, set.repeat.count}) {
        if (extent == 0) return;
    }
    if (!load.across.stride || !load.down.stride) unsupported(call, "LoadData of windows with a stride of 0");
    const Unfolding unfolding(load, map, set.repeat, src.type);
    if (!step.require(unfolding.fits_map(), "filterW", load.across.size,
                      "within the padded map, as must filterH"))
        return;
    recommend(call, load.columns % line_length(src.type) == 0 || unfolding.reaches_last_column(),
              "kExtension", load.columns, "whole blocks of 32 B, unless it reaches the last column");
    recommend(call, load.rows % kFractalLines == 0 || bits_of(src.type) == 32 || unfolding.reaches_last_row(),
              "mExtension", load.rows, "a multiple of 16, unless it reaches the last row");
    const Arrangement arrangement(unfolding, src.type, dst.ref.space == Space::L0B, load.transposes);
    step.writes(dst, "dst", {arrangement.fractals * kFractalBytes});
    unfolding.declare_reads(step, src);
    const int64_t reach =
        src.ref.address - step.core.memory.begin(Space::L1) + step.accesses.back().footprint.high();
    if (set.boundary_bytes && reach > set.boundary_bytes)
        unsupported(call, "LoadData across SetLoadDataBoundary");
    if (const SiteId left_by = step.core.left_modes.window_padding;
        left_by && (map.left || map.right || map.top || map.bottom))
        step.fault("register.padding-inherited", left_by);
    if (step.admit()) move(step, dst, src, unfolding, arrangement, padding_word(set.padding, src.type));
}

}  // namespace tilewright
