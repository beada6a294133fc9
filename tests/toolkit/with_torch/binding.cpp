#include <torch/extension.h>

#include "pytorch_npu_helper.hpp"

void echo(at::Tensor x, std::optional<at::Tensor> bias, std::vector<at::Tensor> xs, int64_t count, at::Tensor y) {
    const std::string text = "four";
    const std::vector<int64_t> sizes = {5, 6};
    const std::vector<double> scales = {0.5, 0.25};
    EXEC_NPU_CMD(aclnnEcho, x, bias, xs, count, true, text, sizes, scales, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., y);
}

// What CANN's own operators make of x, a 2 x 3 tensor.
at::Tensor built_ins(at::Tensor x) {
    const at::Tensor sum = at::empty_like(x), both = at::empty({4, 3}, x.options()), y = at::empty({3}, x.options());
    EXEC_NPU_CMD(aclnnAdd, x, x, at::Scalar(2), sum);
    EXEC_NPU_CMD(aclnnInplaceMuls, sum, at::Scalar(0.5));
    EXEC_NPU_CMD(aclnnCat, std::vector({x, sum}), int64_t{0}, both);
    EXEC_NPU_CMD(aclnnReduceSum, both, std::vector<int64_t>{0}, false, at::kFloat, y);
    return y;
}

// As extensions declare it for themselves.
struct NpuStorage : c10::StorageImpl {
    c10::SmallVector<int64_t, 5> base_sizes, base_strides, storage_sizes;
    int64_t base_offset;
    struct {
    } base_dtype;
    aclFormat origin_format, format;
};

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
    module.def("echo", echo);
    module.def("built_ins", built_ins);
    module.def("stored", [](at::Tensor x) {
        const auto& storage = *static_cast<NpuStorage*>(x.storage().unsafeGetStorageImpl());
        return std::tuple(int{storage.format}, storage.storage_sizes[0]);
    });
    module.def("first", [](at::Tensor x) { return *x.data_ptr<float>(); });
}
