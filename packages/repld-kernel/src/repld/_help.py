from __future__ import annotations


def help(topic: str | None = None) -> None:
    """Print a page of the manual, or the list of its topics."""
    from repld_kernel import manual  # late: most kernels never need it

    if topic is None:
        print(*(f"{name}: {title}" for name, title in manual.topics().items()), sep="\n")
    else:
        print(manual.read(topic), end="")
