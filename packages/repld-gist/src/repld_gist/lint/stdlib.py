"""The standard library's names in any supported Python, so that findings don't depend on which one runs lint."""

import sys

_ONLY_IN_SOME_VERSIONS = """
    _android_support _apple_support _ast_unparse _bootsubprocess _colorize _compression _crypt _hmac _interpchannels
    _interpqueues _interpreters _ios_support _math_integer _msi _opcode_metadata _py_warnings _pydatetime _pylong
    _pyrepl _remote_debugging _sha2 _sha256 _sha512 _suggestions _sysconfig _types _wmi _zstd aifc annotationlib
    asynchat asyncore audioop cgi cgitb chunk compression crypt distutils imghdr imp lib2to3 mailcap msilib nis
    nntplib ossaudiodev pipes profiling smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau telnetlib uu
    xdrlib
"""

RESERVED = sys.stdlib_module_names.union(_ONLY_IN_SOME_VERSIONS.split())
# Python leaves its `test` package off that list, so a gist may have the name.
MODULES = RESERVED | {"test"}
