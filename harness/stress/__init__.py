"""The long campaigns that `make stress` runs.

A campaign is a module, listed in __main__.py, whose run(seed) prints its totals and raises
pmuboot.Error on any fault. Its docstring is its title. `make test` has a quick form of most.
"""

import os
from collections.abc import Iterable
from fnmatch import fnmatch

from pmuboot import Error


def chosen(names: Iterable[str]) -> list[str]:
    """Those that CASES=GLOB,... picks, or all."""
    globs, known = (os.environ.get("CASES") or "*").split(","), list(dict.fromkeys(names))
    if not (picked := [name for name in known if any(fnmatch(name, glob) for glob in globs)]):
        raise Error(f"CASES matches none of {', '.join(known)}")
    return picked


def how_many(variable: str, default: int) -> int:
    """From that variable of the environment, if it is set."""
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or not int(text):
        raise Error(f"{variable} is '{text}'; expected how many, from 1 up")
    return int(text)
