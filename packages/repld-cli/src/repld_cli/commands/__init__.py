"""One module a command, each with `configure(parser)` and `run(arguments)`. Only the chosen one is imported."""

COMMANDS = {
    "bridge": "serve MCP on stdio, for an agent's host",
    "exec": "run Python in the kernel",
    "start": "start the kernel",
    "stop": "stop the kernel",
    "restart": "replace the kernel with a fresh one",
    "status": "describe the kernel",
}
