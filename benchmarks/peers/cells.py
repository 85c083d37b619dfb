"""The cells that every kernel is timed on, each with text that its reply must contain."""

TRIVIAL = ("41 + 1", "42")

# name: (cell, repeats)
TIMED = {
    "exec": (TRIVIAL, 500),
    "await": (("await asyncio.sleep(0, 41 + 1)", "42"), 500),
    "prints": (("for n in range(50_000): print(n)", "49999"), 3),
    "bulk": (("for n in range(50): sys.stdout.write('x' * 999_999 + '\\n')\nprint('the end')", "the end"), 3),
}
