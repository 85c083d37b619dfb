"""Tells libraries' types by name, so that none of those libraries has to be imported."""


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]
