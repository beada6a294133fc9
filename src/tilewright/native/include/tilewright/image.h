// Loading part of an image into L1, with the preprocessing that the vendor calls AIPP.
#pragma once

#include "tilewright/operand.h"

namespace tilewright {

// With the values of AippInputFormat.
enum class ImageFormat : uint8_t { yuv420 = 0, xrgb = 1, rgb = 4, grey = 9 };
// With the values of paddingMode.
enum class ImageBorder : uint32_t { constant, nearest, block, mirror };

struct ImageSource {
    Operand pixels;
    Operand colours;  // U and V of YUV420
    ImageFormat format = ImageFormat::rgb;
    Type result = Type::opaque;
    ImageBorder border = ImageBorder::constant;
    Scalar border_values[4] = {};
    bool swaps_red_and_blue = false, swaps_u_and_v = false, starts_with_x = false;
    bool has_one_row = false;
    float mean[3] = {}, min[3] = {}, scale[3] = {};
    bool has_four_channels = false;  // else a pixel fills a block
    Scalar channel_filler = {};
    bool converts_colours = false;
};

// In pixels, and in the order of LoadImageToLocalParams.
struct ImagePart {
    int64_t width, height, first_column, first_row, source_width;
    int64_t top, bottom, left, right;
    int64_t min_side = 2;  // 1 in the C API
};

void set_image_source(const Call& call, const ImageSource& source);
void load_image(const Call& call, const Operand& dst, ImagePart part);

}  // namespace tilewright
