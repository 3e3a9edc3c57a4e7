"""The Python that every engine's guest shares. It runs on Python 3.10 and later, and enforces nothing."""
