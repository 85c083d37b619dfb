"""Keeps secrets out of what is shown or stored. It judges a value by its label and by its shape.

The label sets how odd the value has to look: anything under "password", anything but plain words under "token", and
only a random string under "key". Some formats, such as a JWT, need no label. Masking twice changes nothing more.
"""

from repld_kernel.masking.data import holds_secret, item_labels, mask
from repld_kernel.masking.known import note_password
from repld_kernel.masking.labels import is_secret_name
from repld_kernel.masking.shapes import MASK
from repld_kernel.masking.text import mask_text

__all__ = ["MASK", "holds_secret", "is_secret_name", "item_labels", "mask", "mask_text", "note_password"]
