"""The child process: prototype, tiling, launch; test cases; comparing with a reference."""
