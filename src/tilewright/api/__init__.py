"""The steps of the lower layers, put together."""
