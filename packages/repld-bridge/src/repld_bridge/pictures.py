"""A saved picture as an image block that the model's API accepts."""

from __future__ import annotations

import base64
import io

from mcp_types import ImageContent, TextContent

MAX_SIDE = 2000
# 5 MB once it is in base64.
_MAX_BYTES = 3_700_000


def picture_block(path: str) -> ImageContent | TextContent:
    """The file itself keeps its full size."""
    from PIL import Image  # late: most sessions show no picture

    try:
        with open(path, "rb") as file:
            data = file.read()
        image = Image.open(io.BytesIO(data))
        image.load()  # a broken picture would make the API refuse every later request
        kind = image.format or "PNG"
        if max(image.size) > MAX_SIDE or len(data) > _MAX_BYTES:
            small = image.convert("RGBA" if kind == "PNG" else "RGB")
            small.thumbnail((MAX_SIDE, MAX_SIDE))
            small.save(buffer := io.BytesIO(), kind)
            if buffer.tell() > _MAX_BYTES:
                flat = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small.convert("RGBA"))
                flat.convert("RGB").save(buffer := io.BytesIO(), kind := "JPEG", quality=80)
            data = buffer.getvalue()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        return TextContent(text=f"[The picture cannot be shown: {error!a}]")
    return ImageContent(data=base64.b64encode(data).decode(), mime_type="image/png" if kind == "PNG" else "image/jpeg")
