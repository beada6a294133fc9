// LoadImageToLocal: each pixel of a part of an image is converted, and becomes a line of channels in L1.
#include "instructions/cube/cube_step.h"
#include "instructions/rules.h"
#include "instructions/vector/formats.h"
#include "tilewright/image.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxImageSide = 4095, kMaxImageBorder = 32;

class ImageLoader {
public:
    ImageLoader(Step& step, const Operand& dst, const ImageSource& source, const ImagePart& part)
        : step_(step),
          dst_(dst),
          source_(source),
          part_(part),
          stored_bytes_(source.format == ImageFormat::xrgb  ? 4
                        : source.format == ImageFormat::rgb ? 3
                                                            : 1),
          pixel_bytes_(source.has_four_channels ? 4 * dst.element_bytes : kBlockBytes),
          columns_(part.left + part.width + part.right),
          rows_(part.top + part.height + part.bottom) {}

    void declare() {
        const int64_t pitch = part_.source_width * stored_bytes_;
        const bool has_colours = source_.format == ImageFormat::yuv420;
        step_.writes(dst_, "dst", {rows_ * columns_ * pixel_bytes_});
        step_.reads(source_.pixels, "src0",
                    {part_.width * stored_bytes_,
                     {part_.height, pitch},
                     {},
                     part_.first_row * pitch + part_.first_column * stored_bytes_},
                    has_colours          ? 2
                    : stored_bytes_ == 4 ? 4
                                         : 1);
        if (has_colours)
            step_.reads(source_.colours, "src1",
                        {round_up(part_.width, 2),
                         {ceil_div(part_.height, 2), pitch},
                         {},
                         part_.first_row / 2 * pitch + part_.first_column},
                        2);
    }

    void run() {
        for (int64_t place = 0; place < rows_ * columns_; ++place) {
            uint8_t* to = dst_.ref.address + place * pixel_bytes_;
            const int64_t row = place / columns_ - part_.top, column = place % columns_ - part_.left;
            for (int64_t channel = 0; channel * dst_.element_bytes < pixel_bytes_; ++channel)
                put(to, channel, source_.channel_filler);
            if (source_.border == ImageBorder::constant && (column < 0 || column >= part_.width)) {
                for (int channel = 0; channel < 4; ++channel)
                    put(to, channel, source_.border_values[channel]);
            } else {
                convert(to, part_.first_row + inside(row, part_.height),
                        part_.first_column + inside(column, part_.width));
            }
        }
    }

private:
    // A mirror repeats the edge: only so can a border be as wide as the part, which the reference allows.
    int64_t inside(int64_t place, int64_t length) const {
        if (source_.border != ImageBorder::mirror) return std::clamp<int64_t>(place, 0, length - 1);
        return place < 0 ? -1 - place : place >= length ? 2 * length - 1 - place : place;
    }

    void put(uint8_t* pixel, int64_t channel, const Scalar& value) const {
        std::memcpy(pixel + channel * dst_.element_bytes, &value.bits, dst_.element_bytes);
    }

    void convert(uint8_t* to, int64_t row, int64_t column) {
        uint8_t stored[4] = {};
        Origin origin = step_.load_raw(stored, source_.pixels,
                                       (row * part_.source_width + column) * stored_bytes_, stored_bytes_);
        uint8_t* values = stored + (source_.format == ImageFormat::xrgb && source_.starts_with_x);
        if (source_.format == ImageFormat::yuv420) {
            origin = worse(origin, step_.load_raw(stored + 1, source_.colours,
                                                  row / 2 * part_.source_width + column / 2 * 2, 2));
            if (source_.swaps_u_and_v) std::swap(values[1], values[2]);
        }
        if (stored_bytes_ > 1 && source_.swaps_red_and_blue) std::swap(values[0], values[2]);
        const int channels = source_.format == ImageFormat::grey ? 1 : 3;
        for (int channel = 0; channel < channels; ++channel) {
            const float centred = values[channel] - source_.mean[channel];
            if (dst_.type == Type::f16) {
                const float scaled = (centred - source_.min[channel]) * source_.scale[channel];
                store_reals(Type::f16, to + 2 * channel, &scaled, 1);
            } else {
                to[channel] = dst_.type == Type::u8
                                  ? values[channel]
                                  : static_cast<int8_t>(std::clamp(centred, -128.0f, 127.0f));
            }
        }
        if (origin) step_.core.shadow.set(to, channels * dst_.element_bytes, origin);
    }

    Step& step_;
    const Operand& dst_;
    const ImageSource& source_;
    const ImagePart& part_;
    const int64_t stored_bytes_, pixel_bytes_, columns_, rows_;
};

bool require_valid_part(Step& step, const ImageSource& source, const ImagePart& part) {
    const bool is_mirrored = source.border == ImageBorder::mirror;
    const int64_t across = is_mirrored ? std::min(part.width, kMaxImageBorder) : kMaxImageBorder;
    const int64_t down = source.border == ImageBorder::constant ? 0
                         : is_mirrored                          ? std::min(part.height, kMaxImageBorder)
                                                                : kMaxImageBorder;
    const int64_t granule = source.format == ImageFormat::yuv420 ? 2 : 1;
    return step.require_range("horizSize", part.width, part.min_side, kMaxImageSide) &&
           (source.has_one_row ||
            step.require_range("vertSize", part.height, part.min_side, kMaxImageSide)) &&
           step.require_range("horizStartPos", part.first_column, 0, kMaxImageSide) &&
           step.require_multiple("horizStartPos", part.first_column, 2) &&
           step.require_range("vertStartPos", part.first_row, 0, kMaxImageSide) &&
           step.require_multiple("vertStartPos", part.first_row, granule) &&
           step.require_range("srcHorizSize", part.source_width, part.min_side, kMaxImageSide) &&
           step.require_multiple("srcHorizSize", part.source_width, granule) &&
           step.require_range("topPadSize", part.top, 0, down) &&
           step.require_range("botPadSize", part.bottom, 0, down) &&
           step.require_range("leftPadSize", part.left, 0, across) &&
           step.require_range("rightPadSize", part.right, 0, across);
}

}  // namespace

void set_image_source(const Call& call, const ImageSource& source) {
    require_on_chip(call);
    require(call, source.border <= ImageBorder::mirror, "paddingMode", int64_t(source.border), "from 0 to 3");
    current_core().state<ImageSource>() = source;
}

void load_image(const Call& call, const Operand& dst, ImagePart part) {
    CubeStep step(call, Pipe::MTE2, "copy");
    if (!step.runs_here() || !step.require_space(dst, "dst", Space::L1)) return;
    const ImageSource& source = step.core.state<ImageSource>();
    if (source.result == Type::opaque) return void(step.fault("reference.no-image"));
    if (source.converts_colours) unsupported(call, "the colour space conversion of SetAippFunctions");
    if (source.border == ImageBorder::block) unsupported(call, "paddingMode 2 of SetAippFunctions");
    if (source.has_one_row) part.height = 1;
    if (!step.require_type(dst.type, {Type::u8, Type::i8, Type::f16}) ||
        !step.require_type(dst.type, {source.result}) || !require_valid_part(step, source, part))
        return;
    ImageLoader loader(step, dst, source, part);
    loader.declare();
    if (step.admit()) loader.run();
}

}  // namespace tilewright
