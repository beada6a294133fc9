// Tuples, and the shapes, strides and coordinates that are made of them. The standard header is slow to
// compile, so the build includes this one only where the code names something of it.
#pragma once

#include <stddef.h>

#include <tuple>
#include <utility>

namespace AscendC {

namespace Std {
using std::forward, std::index_sequence, std::make_index_sequence, std::move;
using std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size, std::tuple_size_v;

template <size_t value>
using Int = std::integral_constant<size_t, value>;
}  // namespace Std

#define TILEWRIGHT_TUPLE(Name)                                   \
    template <typename... Parts>                                 \
    using Name = Std::tuple<Parts...>;                           \
    template <typename... Parts>                                 \
    constexpr Name<Parts...> Make##Name(const Parts&... parts) { \
        return Name<Parts...>(parts...);                         \
    }
TILEWRIGHT_TUPLE(Shape)
TILEWRIGHT_TUPLE(Stride)
TILEWRIGHT_TUPLE(Coord)
#undef TILEWRIGHT_TUPLE

}  // namespace AscendC

namespace tilewright {

template <typename T>
concept Tuple = requires { std::tuple_size<T>::value; };

template <typename Lengths>
constexpr size_t elements_in(const Lengths& shape) {
    if constexpr (Tuple<Lengths>) {
        return std::apply([](const auto&... parts) { return (elements_in(parts) * ... * size_t{1}); }, shape);
    } else {
        return shape;
    }
}

}  // namespace tilewright

namespace AscendC {

// A number that stands for several coordinates runs through the first of them fastest.
template <typename CoordType, typename ShapeType, typename StrideType>
constexpr size_t Crd2Idx(const CoordType& coord, const ShapeType& shape, const StrideType& stride) {
    if constexpr (!tilewright::Tuple<ShapeType>) {
        return coord * stride;
    } else {
        constexpr size_t kRank = std::tuple_size_v<ShapeType>;
        size_t index = 0, rest = 0;
        if constexpr (!tilewright::Tuple<CoordType>) rest = coord;
        const auto add = [&]<size_t axis>(Std::Int<axis>) {
            if constexpr (tilewright::Tuple<CoordType>) {
                index += Crd2Idx(std::get<axis>(coord), std::get<axis>(shape), std::get<axis>(stride));
            } else {
                const size_t size = tilewright::elements_in(std::get<axis>(shape));
                const size_t place = axis + 1 < kRank ? rest % size : rest;
                index += Crd2Idx(place, std::get<axis>(shape), std::get<axis>(stride));
                rest /= size;
            }
        };
        [&]<size_t... axes>(std::index_sequence<axes...>) {
            (add(Std::Int<axes>()), ...);
        }(std::make_index_sequence<kRank>());
        return index;
    }
}

template <typename ShapeType, typename StrideType>
class Layout {
public:
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {})
        : shape_(shape), stride_(stride) {}

    constexpr const Layout& layout() const { return *this; }
    constexpr ShapeType& GetShape() { return shape_; }
    constexpr const ShapeType& GetShape() const { return shape_; }
    constexpr StrideType& GetStride() { return stride_; }
    constexpr const StrideType& GetStride() const { return stride_; }
    constexpr size_t operator()(const auto& coord) const { return Crd2Idx(coord, shape_, stride_); }

private:
    ShapeType shape_;
    StrideType stride_;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
    return {shape, stride};
}

template <typename ShapeType, typename StrideType>
constexpr size_t Crd2Idx(const auto& coord, const Layout<ShapeType, StrideType>& layout) {
    return layout(coord);
}

template <typename T>
struct is_layout : std::false_type {};
template <typename ShapeType, typename StrideType>
struct is_layout<Layout<ShapeType, StrideType>> : std::true_type {};

}  // namespace AscendC
