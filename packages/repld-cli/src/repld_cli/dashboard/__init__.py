"""`repld dashboard`: a page about the kernel, served by one more of its clients.

The page pulls. It names the revision that it has, and the reply waits for a newer one. So a slow
page skips the states that it had no time for, and nothing queues up for it here.
"""
