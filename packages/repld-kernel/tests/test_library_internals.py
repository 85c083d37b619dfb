"""What the kernel relies on inside libraries, the standard ones included."""

import abc
import hashlib
import inspect
import logging
import os
import sys

import cloudpickle

from repld_kernel.internals import classes, cloudpickle_classes, figures, hashing
from repld_kernel.internals.logging_locks import LOCKING_FUNCTIONS


def test_the_quick_hash_is_hashlibs():
    assert hashing.blake2s is hashlib.blake2s


def test_an_abstract_class_keeps_its_state_under_a_known_name():
    assert classes.ABC_STATE in vars(abc.ABCMeta("Shape", (), {}))


def test_logging_still_has_its_locking_functions():
    source = inspect.getsource(logging)
    missing = {name for name in LOCKING_FUNCTIONS if f"def {name}(" not in source}
    assert missing == ({"_acquireLock", "_releaseLock"} if sys.version_info >= (3, 13) else set())


def test_a_class_saved_by_value_has_a_namespace_and_attributes():
    class Local:
        kept = 1

    with open(os.devnull, "wb") as file:
        reduced = cloudpickle.Pickler(file).reducer_override(Local)
    cloudpickle_classes.namespace_in(reduced)["early"] = 2
    assert cloudpickle_classes.attributes_in(reduced)["kept"] == 1
    make, arguments = reduced[:2]
    assert make(*arguments[:4], None, *arguments[5:]).early == 2  # with its tracking id, it would be `Local` itself


def test_pyplot_lists_its_open_figures():
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    opened = [pyplot.figure(), pyplot.figure()]
    assert figures.open_figures(pyplot) == opened
    pyplot.close("all")
    assert figures.open_figures(pyplot) == []
