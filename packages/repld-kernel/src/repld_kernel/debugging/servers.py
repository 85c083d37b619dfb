"""Reports the exceptions that a server catches from its handlers, and would only write to its log."""

from __future__ import annotations

import functools
import logging
import sys
from collections.abc import Callable
from typing import Any

from repld_kernel.handle import Kernel
from repld_kernel.importing.patching import after_import

# A record with an exception on one of these loggers is a handler's failure.
_LOGGERS = frozenset(
    {"uvicorn.error", "hypercorn.error", "daphne.server", "aiohttp.server", "tornado.application", "sanic.error"}
    | {"django.request", "websockets.server", "waitress"}
)
# These are called while the exception is being handled: the module, its class, and the method.
_METHODS = (
    ("flask.app", "Flask", "log_exception"),
    ("quart.app", "Quart", "log_exception"),
    ("socketserver", "BaseServer", "handle_error"),
    ("wsgiref.handlers", "BaseHandler", "log_exception"),
)


def install(kernel: Kernel) -> None:
    def report(error: BaseException | None) -> None:
        latest = kernel.failures.latest
        # A framework and the server under it may both log one exception.
        if isinstance(error, Exception) and not kernel.forked and not (latest and latest.error is error):
            kernel.report_failure("A server's handler failed:", error)

    handle = logging.Logger.handle

    @functools.wraps(handle)
    def handle_record(logger: logging.Logger, record: logging.LogRecord) -> None:
        handle(logger, record)
        if record.exc_info and record.name in _LOGGERS and record.levelno >= logging.ERROR:
            report(record.exc_info[1])

    def adapt(class_name: str, method_name: str, module: Any) -> None:
        owner = getattr(module, class_name, None)
        method: Callable[..., Any] | None = getattr(owner, method_name, None)
        if method is not None:

            @functools.wraps(method)
            def reporting(*args: Any, **options: Any) -> Any:
                report(sys.exception())
                return method(*args, **options)

            setattr(owner, method_name, reporting)

    logging.Logger.handle = handle_record  # type: ignore[assignment, method-assign]
    after_import({module: functools.partial(adapt, *names) for module, *names in _METHODS})
