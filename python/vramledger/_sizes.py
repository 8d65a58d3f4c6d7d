"""Parses sizes."""

import re

_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kKMGT])(i?)B|B)?\s*")
_LARGEST = 1 << 56


def as_bytes(size: int | str) -> int:
    """Reads 4096, "64MiB" or "1.5 GB"."""
    found = _SIZE.fullmatch(str(size))
    if found is not None:
        number, prefix, is_binary = found.groups()
        unit = (1024 if is_binary else 1000) ** " KMGT".index((prefix or " ").upper())
        if float(number) * unit <= _LARGEST:
            return int(float(number) * unit)
    raise ValueError(f'{size!r} is no size. Give a number of bytes, or a text such as "64MiB"')
