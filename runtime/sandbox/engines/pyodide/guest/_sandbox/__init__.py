"""The Python side of the sandbox. It makes Python pleasant to use there, and enforces nothing."""
