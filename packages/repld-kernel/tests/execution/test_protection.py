"""The rule for where a cancel may raise."""

import asyncio
import logging
import sys

from repld_kernel.execution.frames import interruptible
from repld_kernel.protection import call_user, callees_interruptible, is_protected, protected, unprotected_caller


def here():
    return is_protected(sys._getframe(1))


def users():
    return here()


@protected
class Part:
    def itself(self):
        return here()

    def helper(self):
        return users()

    def nested(self):
        return lambda: here()

    def hands_over(self):
        return call_user(users)

    def called_back(self):
        return call_user(lambda: None) or call_user(Part().itself)

    @property
    def attribute(self):
        return here()

    @callees_interruptible
    def drives(self):
        return here(), users()

    def caller(self):
        return unprotected_caller(sys._getframe())


def test_the_innermost_mark_decides():
    part = Part()
    assert [part.itself(), part.helper(), part.nested()(), part.attribute, part.called_back()] == [True] * 5
    assert [users(), part.hands_over()] == [False, False]
    assert part.drives() == (True, False)
    assert part.caller() is sys._getframe()


def test_a_mark_does_not_depend_on_the_file_or_the_name():
    names = {"here": here}
    exec(compile("def itself(): return here()", Part.itself.__code__.co_filename, "exec"), names)
    assert names["itself"]() is False
    assert protected(names["itself"])() is True


def test_asyncios_frames_are_spared_only_on_the_shared_loop():
    async def step():
        frame = sys._getframe()
        return [interruptible(each, on_loop=on_loop) for each in (frame, frame.f_back) for on_loop in (True, False)]

    assert asyncio.run(step()) == [True, True, False, True]


def test_logging_is_spared_while_it_holds_a_handlers_lock():
    verdicts = []

    class Handler(logging.Handler):
        def emit(self, record):
            verdicts.extend(interruptible(frame, on_loop=False) for frame in (sys._getframe(), sys._getframe(1)))

    Handler().handle(logging.makeLogRecord({}))
    assert verdicts == [True, False]
