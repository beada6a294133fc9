// The chip's figures, as the graph compiler presents them.
#pragma once

#include <cstdint>
#include <string>

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumByType(const std::string& core_type) const;
    void GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) const;

    // False for a figure that the chip's file does not hold.
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
    bool GetPlatformResWithLock(const std::string& section, const std::string& key,
                                std::string& value) const {
        return GetPlatformRes(section, key, value);
    }
};

}  // namespace fe
