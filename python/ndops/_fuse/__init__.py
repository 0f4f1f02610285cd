"""`nd.fuse`: records what a function does to its arrays, and runs that as one program."""

from .fused import Fused, fuse

__all__ = ["Fused", "fuse"]
