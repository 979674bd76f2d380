"""Each module here is a case, under its own name.

It has a one-line docstring and `def run(bench: Bench) -> Table`. With `ON_REQUEST = True` it runs
only when named.
"""
