- id: repld-gist-lint
  name: repld gist lint
  description: Check repld gists without running them.
  language: python
  entry: repld-gist-lint
  files: (^|/)gists/[^/]+\.py$
  exclude: /(__init__|\.[^/]*)\.py$
  require_serial: true
  # pre-commit installs this repository's root, which needs its packages. Take them from the same revision.
  additional_dependencies:
    - ./packages/repld-gist
    - ./packages/repld-kernel
    - ./packages/repld-bridge
    - ./packages/repld-cli
