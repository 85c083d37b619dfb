"""Saved pictures as image blocks that the model's API accepts, and that leave a reply small."""

from __future__ import annotations

import base64
import io
import os
from typing import TYPE_CHECKING

from mcp_types import ContentBlock, ImageContent, TextContent

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 2000
_PICTURES_PER_REPLY = 8
# 2 MB once they are in base64.
_BYTES_PER_REPLY = 1_500_000


def picture_blocks(paths: list[str]) -> list[ContentBlock]:
    """Small pictures stay as they are, and the others share the room that is left. The files keep their full size."""
    shown, room = paths[-_PICTURES_PER_REPLY:], _BYTES_PER_REPLY
    blocks: dict[str, ContentBlock] = {}
    for path in sorted(shown, key=lambda path: os.path.getsize(path) if os.path.exists(path) else 0):
        block = blocks[path] = _block(path, room // (len(shown) - len(blocks)))
        room -= len(block.data) * 3 // 4 if isinstance(block, ImageContent) else 0
    notice = TextContent(text=f"Only the last {len(shown)} pictures are shown; the rest are in their files.")
    return [blocks[path] for path in shown] + [notice] * (len(paths) > len(shown))


def _block(path: str, room: int) -> ImageContent | TextContent:
    from PIL import Image  # late: most sessions show no picture

    try:
        with open(path, "rb") as file:
            data = file.read()
        image = Image.open(io.BytesIO(data))
        image.load()  # a broken picture would make the API refuse every later request
        if max(image.size) > MAX_SIDE or len(data) > room:
            data = _shrunk(image, room)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        return TextContent(text=f"[The picture cannot be shown: {error!a}]")
    mime = "image/png" if data.startswith(b"\x89PNG") else "image/jpeg"
    return ImageContent(data=base64.b64encode(data).decode(), mime_type=mime)


def _shrunk(image: Image, room: int) -> bytes:
    """A picture that is still too large becomes a JPEG before it loses more pixels, so small print stays legible."""
    from PIL.Image import alpha_composite, new
    from PIL.ImageOps import exif_transpose

    small = exif_transpose(image)  # the copy has no note of how the camera was held
    if small.mode == "I;16":
        small = small.point(lambda level: level / 257)  # a conversion would turn all levels over 255 white
    small = small.convert("RGBA")
    small.thumbnail((MAX_SIDE, MAX_SIDE))
    if image.format == "PNG" and max(image.size) > MAX_SIDE:
        small.save(buffer := io.BytesIO(), "PNG")
        if buffer.tell() <= room:
            return buffer.getvalue()
    flat = alpha_composite(new("RGBA", small.size, "white"), small).convert("RGB")
    while True:
        flat.save(buffer := io.BytesIO(), "JPEG", quality=80)
        if buffer.tell() <= room:
            return buffer.getvalue()
        side = int(max(flat.size) * 0.95 * (room / buffer.tell()) ** 0.5)
        flat.thumbnail((side, side))
