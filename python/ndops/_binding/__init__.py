"""The shared library: loading it, calling it, and the numbers of its ops."""
