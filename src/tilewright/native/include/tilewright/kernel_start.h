// The last step before a kernel's own code.
#pragma once

namespace tilewright {

void repaint_stack();

// Fetching the arguments enters the runtime, which leaves its own values where the kernel's variables will
// lie. They must hold the paint that shows them to be unset.
template <typename... Parameters>
void start_kernel(auto* kernel, Parameters... arguments) {
    repaint_stack();
    (*kernel)(arguments...);
}

}  // namespace tilewright
