"""The inside of a kernel.

Two rules hold throughout this folder. All state is guarded by the one `Kernel.lock`, and user code
never runs while it is held. And a cancel never raises in these frames; user code is entered through
`frames.call_user` or `frames.await_user`, and only below those can it be interrupted.
"""
