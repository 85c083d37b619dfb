"""Tells from source which files a cell names, and whether it writes any."""

from __future__ import annotations

import ast
import re

_LONGEST_TEXT = 1000
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]*\w\.[A-Za-z]\w{0,9}(?![\w.-])")
# A log is meant to be read while it grows.
_LOG = re.compile(r"(?<![a-z])(logs?|progress)(?![a-z])|\.(out|err)$", re.IGNORECASE)
_WRITER = re.compile(
    r"(write|sink|export|download|create_subprocess)_\w+|save\w*|dump|export|download|urlretrieve|imwrite|tofile|unlink"
    r"|to_(csv|excel|feather|file|hdf|html|json|netcdf|orc|parquet|pickle|stata|xml|zarr)"
    r"|(subprocess|shutil)\.\w+|os\.(system|remove|rename|replace)"
)


def names_in(text: str) -> set[str]:
    """Each without its folder, since one file has many paths. A shell command can name several."""
    if len(text) > _LONGEST_TEXT or "://" in text:
        return set()
    return {name for name in _FILE_NAME.findall(text) if not _LOG.search(name)}


def may_write(call: ast.Call) -> bool:
    """To append is not counted, as that is how logs are written."""
    match call.func:
        case ast.Name("open") | ast.Attribute(attr="open"):
            values = (*call.args, *(keyword.value for keyword in call.keywords))
            return any(isinstance(each, ast.Constant) and _is_write_mode(each.value) for each in values)
        case ast.Attribute(ast.Name(owner), name) if _WRITER.fullmatch(f"{owner}.{name}"):
            return True
        case ast.Name(name) | ast.Attribute(attr=name):
            return bool(_WRITER.fullmatch(name))
    return False


def _is_write_mode(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[wx][bt+]*", value))
