"""A gist as libcst reads it, which is the same on every Python. Kernels cannot load libcst, and use `source` alone."""

from repld_gist.source import Source, Unparsable


def source_of(content: bytes | str) -> Source:
    """Like `Source`, also for syntax that is newer than this Python. Only that costs the import of libcst."""
    try:
        return Source(content)
    except Unparsable:
        from repld_gist.concrete.tree import Tree

        return Tree(content).source
