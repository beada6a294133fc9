"""One module per command, named after it. Each holds a Typer application called `app`."""
