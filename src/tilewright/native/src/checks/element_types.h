// The host and the kernel agree on which floating-point type a tensor holds.
#pragma once

#include <vector>

#include "machine/allocation.h"
#include "machine/core.h"

namespace tilewright {

// Kernels rightly move data under another type of their choice, so a view alone proves nothing. It is a
// fault only if the core computes on the type of the view, and never on the type that the host gave.
class ElementTypes {
public:
    static bool disagree(Type viewed, Type given) {
        return viewed != given && is_real(viewed) && is_real(given);
    }

    void note_view(const Allocation& allocation, Type viewed, SiteId site) {
        for (const View& view : views_) {
            if (view.allocation == &allocation) return;
        }
        views_.push_back({&allocation, viewed, site});
    }

    void finish(Core& core) const {
        const auto computed = [&](Type type) { return core.computed_types >> index_of(type) & 1; };
        for (const View& view : views_) {
            if (!computed(view.type) || computed(view.allocation->type)) continue;
            if (JsonObject* facts = core.fault("tiling.dtype", view.site)) {
                facts->with("allocation", view.allocation->describe()).with("viewed", name_of(view.type));
            }
            return;
        }
    }

private:
    struct View {
        const Allocation* allocation;
        Type type;
        SiteId site;
    };
    std::vector<View> views_;
};

}  // namespace tilewright
