"""What an export carries in place of the kernel. `prelude` joins these classes, with only the methods that it needs.

The result ends up among the cells' variables, any of which may be called `os` or `asyncio`. So each method imports
what it uses, and nothing of repld's.
"""
