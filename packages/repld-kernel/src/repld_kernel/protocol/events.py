"""Every kind of event that the kernel itself sends, with its policy."""

from typing import NamedTuple

from repld_kernel.protocol.views import Rank


class Policy(NamedTuple):
    rank: Rank


KINDS = {
    "task_done": Policy("essential"),
    "every": Policy("normal"),
    "awaiting_human": Policy("essential"),
    "bg_task_error": Policy("normal"),
    "loop_blocked": Policy("essential"),
    "loop_kill": Policy("essential"),
    "init_loaded": Policy("essential"),
    "init_error": Policy("essential"),
    "venv": Policy("essential"),
    "kernel_crashed": Policy("essential"),
    "kernel_stopped": Policy("notice"),
    "gist": Policy("notice"),
    "gist_deps": Policy("essential"),
    "module_changed": Policy("notice"),
    "console_error": Policy("normal"),
    "controls": Policy("normal"),
    "pin_lost": Policy("essential"),
    "browser_connect": Policy("normal"),
    "browser_disconnect": Policy("normal"),
    "browser_watch": Policy("normal"),
    "browser_unwatch": Policy("normal"),
}
