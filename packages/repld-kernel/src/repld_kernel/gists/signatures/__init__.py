"""A tool's real signature: the schema that hosts see once its gist is imported, and the check of each call.

`annotations` reads real types into the shapes of `repld_gist`, and `checking` holds JSON to a shape. Both need only the
standard library. What belongs to pydantic goes to the gist's own copy of it, in `models`.
"""

from repld_kernel.gists.signatures.signature import Signature

__all__ = ["Signature"]
