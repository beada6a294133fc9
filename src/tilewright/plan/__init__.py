"""A workload becomes a tiling; its replay; workload importers."""
