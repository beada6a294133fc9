"""A formula or a kind of operator, and its plan, become an msopgen project."""
