"""Every use of a library's private or undocumented names. tests/test_internals.py checks each."""
