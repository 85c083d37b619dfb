"""The functions of `logging` that take or free its locks. The last two went in Python 3.13."""

LOCKING_FUNCTIONS = {"acquire", "release", "handle", "flush", "isEnabledFor", "_acquireLock", "_releaseLock"}
