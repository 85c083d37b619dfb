"""The standard library's names in any supported Python, so that findings don't depend on which one runs lint."""

import sys

_REMOVED_SINCE_3_11 = """
    aifc asynchat asyncore audioop cgi cgitb chunk crypt distutils imghdr imp lib2to3 mailcap msilib nis nntplib
    ossaudiodev pipes smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau telnetlib uu xdrlib
"""
_ADDED_SINCE_3_11 = "annotationlib compression profiling"

MODULES = sys.stdlib_module_names.union(_REMOVED_SINCE_3_11.split(), _ADDED_SINCE_3_11.split())
