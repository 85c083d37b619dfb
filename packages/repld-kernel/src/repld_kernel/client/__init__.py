"""The one way to a kernel, for the bridge, the commands, the pane and the dashboard."""

from repld_kernel.client.client import Client
from repld_kernel.client.environment import env_file_of
from repld_kernel.client.naming import kernel_of_task, task_id_of
from repld_kernel.client.project import find_project, live_kernels, named_kernels
from repld_kernel.client.restarting import Restarted, restart, stop
from repld_kernel.client.transport import run_blocking
from repld_kernel.protocol.requests import new_task_id

__all__ = [
    "Client",
    "Restarted",
    "env_file_of",
    "find_project",
    "kernel_of_task",
    "live_kernels",
    "named_kernels",
    "new_task_id",
    "restart",
    "run_blocking",
    "stop",
    "task_id_of",
]
