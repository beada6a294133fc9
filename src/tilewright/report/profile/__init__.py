"""What `profile` shows: in the terminal, as JSON, and in the files of `--out`."""
