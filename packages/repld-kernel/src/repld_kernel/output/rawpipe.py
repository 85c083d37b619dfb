"""The pipe behind descriptors 1 and 2, which the kernel shares with its keeper."""

import mmap

# Indexes into `RawPipe.flags`.
DRAINS = 0  # the kernel bumps it on every read, so the keeper can tell a stall
KEEPER_READS = 1  # the keeper is moving the pipe's content to the rescue file
RESCUED = 2  # that file has bytes that come before whatever is in the pipe


class RawPipe:
    def __init__(self, reader: int, writer: int, flags: mmap.mmap) -> None:
        self.reader = reader
        self.writer = writer
        self.flags = flags
