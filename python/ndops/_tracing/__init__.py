"""Records what a function does to its arrays, for `nd.fuse`."""
