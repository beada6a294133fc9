#include "acl/graphs.h"

#include <atomic>

#include "acl/status.h"

namespace tilewright {
namespace {

std::atomic<Graph*> graph_in_capture = nullptr;

}  // namespace

void add_to_graph(GraphNode node) {
    const auto held = hold_device();
    if (Graph* graph = graph_in_capture) graph->push_back(std::move(node));
}

}  // namespace tilewright

using tilewright::Graph;

bool tilewright_is_capturing() { return tilewright::graph_in_capture != nullptr; }

bool tilewright_begin_capture() {
    const auto held = tilewright::hold_device();
    if (tilewright_is_capturing()) return false;
    tilewright::graph_in_capture = new Graph;
    return true;
}

Graph* tilewright_end_capture() {
    const auto held = tilewright::hold_device();
    return tilewright::graph_in_capture.exchange(nullptr);
}

void tilewright_replay(const Graph* graph, void* stream) {
    for (const auto& node : *graph) node(stream);
}

void tilewright_destroy_graph(const Graph* graph) { delete graph; }
