"""Every use of a private name of CPython or of a library, one file a topic. Each has a test that fails if it goes."""
