"""The vendors' files and CPUID dumps that benchmarks and campaigns take from CORPUS=DIR."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from pmuboot import Error


class Missing(Error):
    """What needs the files cannot run, but the rest can."""


def folder() -> Path:
    if not (name := os.environ.get("CORPUS")):
        raise Missing("it needs the vendors' files: CORPUS=DIR")
    return Path(name)


def find(pattern: str) -> list[Path]:
    if not (paths := sorted(folder().glob(pattern))):
        raise Missing(f"it needs {folder() / pattern}")
    return paths


def entries(paths: Iterable[Path]) -> list[dict[str, str]]:
    """Those of Intel's files, which have a header, or of Linux's, which are plain lists."""
    documents = (json.loads(path.read_text()) for path in paths)
    return [entry for document in documents
            for entry in (document["Events"] if isinstance(document, dict) else document)]
