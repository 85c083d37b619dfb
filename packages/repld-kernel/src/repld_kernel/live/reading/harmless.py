"""What is known to do nothing but compute, or describe things in memory. All else may have an outside effect."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, TypeGuard, TypeVar

T = TypeVar("T")

ATOMS = frozenset({str, bytes, int, float, complex, bool, type(None), type(...), range})

_PACKAGES = frozenset(
    """abc argparse array base64 binascii bisect calendar cmath collections contextlib contextvars copy dataclasses
    datetime decimal enum fractions functools genericpath hashlib heapq html inspect ipaddress itertools json keyword
    math numbers operator pathlib posixpath queue re statistics string struct textwrap types typing unicodedata uuid
    weakref zoneinfo annotated_types attr attrs marshmallow pydantic pydantic_core pydantic_settings typing_extensions
    fastapi starlette flask flask_cors""".split()  # noqa: SIM905
)
_MODULES = ("urllib.parse", "django.forms", "django.urls", "django.db.models.fields", "sqlalchemy.sql", "click.types")
_SINGLY = {
    "os": "getenv _Environ",
    "posix": "fspath getcwd cpu_count getpid",
    "sys": "intern version_info",
    "time": "time monotonic perf_counter",
    "logging": "getLogger Formatter",
    "thread": "allocate_lock lock RLock _local",
    "threading": "RLock Event Condition Semaphore",
    "asyncio": "Lock Event Semaphore Queue",
    "sqlalchemy": "mapped_column relationship declarative_base",
    "numpy": "ndarray array asarray arange linspace zeros ones full eye dtype ufunc float32 float64 int32 int64",
}
_ACTING_BUILTINS = frozenset(
    """print input open exec eval breakpoint help __import__ globals locals vars getattr setattr delattr
    generator coroutine async_generator module""".split()  # noqa: SIM905
)
# The methods by which a harmless package's objects do reach outside.
_ACTING_METHODS = {
    "pathlib": """write_text write_bytes open unlink mkdir rmdir touch rename replace chmod lchmod symlink_to
        hardlink_to link_to copy copy_into move move_into""",
    "logging": "debug info warn warning error exception critical fatal log addHandler setLevel",
    "os": "__setitem__ setdefault update pop popitem clear",
    "argparse": "parse_args parse_known_args parse_intermixed_args print_help print_usage exit error FileType",
    "queue": "get put get_nowait put_nowait join",
    "thread": "acquire release",
    "threading": "acquire release set clear wait notify notify_all",
    "numpy": "tofile dump",
    "flask": "run test_client test_cli_runner save",
    "starlette": "TestClient request send stream",
    "fastapi": "TestClient",
    "sqlalchemy": "create create_all drop drop_all reflect",
    "contextlib": "chdir redirect_stdout redirect_stderr close enter_context",
}
_ACTING = {package: frozenset(names.split()) for package, names in _ACTING_METHODS.items()}

_COMPILERS = ("numba", "jax", "jaxlib", "torch", "tensorflow")


def is_a(value: object, kind: type[T]) -> TypeGuard[T]:
    """Unlike `isinstance`, it does not wake a lazy proxy."""
    return issubclass(type(value), kind)


def home_of(value: Any) -> tuple[str, str]:
    """The module and the name of a function or class, or of an instance's class."""
    if is_a(value, BuiltinFunctionType) and not is_a(value.__self__, ModuleType) and value.__self__ is not None:
        value = value.__self__
    if not any(is_a(value, kind) for kind in (type, FunctionType, BuiltinFunctionType)):
        value = type(value)
    return str(value.__module__).lstrip("_"), value.__name__


def package_of(value: object) -> str:
    return home_of(value)[0].partition(".")[0]


def is_compiled(value: object) -> bool:
    """Its decorator has compiled the function once, so that new code in that changes nothing."""
    return package_of(value) in _COMPILERS


def is_harmless(value: object) -> bool:
    """Of a library's function, class or instance, leaving aside what it is given and its `acting_methods`."""
    module, name = home_of(value)
    package = module.partition(".")[0]
    if package == "builtins":
        return name not in _ACTING_BUILTINS and not (name.endswith("iterator") and not is_a(value, type))
    if name in _ACTING.get(package, ()):
        return False
    return package in _PACKAGES or module.startswith(_MODULES) or name in _SINGLY.get(package, "").split()


def acting_methods(package: str) -> frozenset[str]:
    return _ACTING.get(package, frozenset())
