"""One module a command, each with `configure(parser)` and `run(arguments)`. Only the chosen one is imported."""

COMMANDS = {
    "install": "set repld up in an agent's host",
    "bridge": "serve MCP on stdio, for an agent's host",
    "exec": "run Python in the kernel",
    "start": "start the kernel",
    "stop": "stop the kernel",
    "restart": "replace the kernel with a fresh one",
    "checkpoints": "list or remove saved state",
    "status": "describe the kernel",
    "log": "show or export what has happened",
    "tasks": "list, wait for or cancel tasks",
    "wait": "block until the agent has an unread event",
    "gate": "list or answer questions for a human",
    "gist": "create, link, fetch and lint gists",
    "browser": "start a Chrome that the kernel can drive",
    "dashboard": "serve a live page about the kernel",
    "help": "read the manual",
}
