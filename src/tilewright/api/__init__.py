"""The steps of the layers below, put together."""
