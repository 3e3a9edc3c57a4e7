"""The native engine's processes: a template, which forks a warden for each cell, which forks the cell's worker.

The template and the wardens enforce the grants, and never run a model's code. Nothing that a worker does is trusted.
"""
