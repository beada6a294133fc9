// Graphs: while one is being captured, work for the device is kept instead of done.
// toolkit/torch_device includes this too, so it includes nothing of the runtime.
#pragma once

#include <functional>
#include <vector>

namespace tilewright {

// Does the work, on the stream of a replay.
using GraphNode = std::function<void(void* stream)>;
using Graph = std::vector<GraphNode>;

// A capture takes the work of all streams and threads, and a replay does it in that order.
void add_to_graph(GraphNode node);

}  // namespace tilewright

extern "C" {
bool tilewright_is_capturing();
bool tilewright_begin_capture();
tilewright::Graph* tilewright_end_capture();
void tilewright_replay(const tilewright::Graph* graph, void* stream);
void tilewright_destroy_graph(const tilewright::Graph* graph);
}
