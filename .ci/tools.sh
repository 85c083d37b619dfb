# Finds or installs the programs that the tests use. What cannot be had is an error in CI, and a warning elsewhere.

tools="${XDG_CACHE_HOME:-$HOME/.cache}/repld-ci"

step() {
  printf '\n$ %s\n' "$*"
  "$@"
}

missing() {
  echo "Missing: $1" >&2
  [[ -z ${CI:-} ]] || exit 1
  echo "The tests that need it will be skipped." >&2
}

need_uv() {
  PATH="$PATH:$tools/uv/bin"
  uv --version &>/dev/null && return
  if ! python3 -m venv "$tools/uv" || ! "$tools/uv/bin/pip" install --quiet uv; then
    echo "Missing: uv, and python3 could not install it. Install it, then run this again." >&2
    exit 1
  fi
  PATH="$tools/uv/bin:$PATH"
  hash -r
}

# need_debian PACKAGE COMMAND...: any one of the commands will do.
need_debian() {
  local package=$1
  shift
  [[ $(type -P "$@") ]] && return
  if [[ $EUID == 0 && $(type -P apt-get) ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq "$package" >/dev/null
  else
    missing "$package. Install it with your system's package manager."
  fi
}

# find_python NAME VERSIONS: prints the path of such a Python, from conda-forge or else from those that uv knows.
find_python() {
  local prefix="$tools/python-$1"
  if [[ ! -x $prefix/bin/python && $(type -P micromamba) ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "python$2" >&2
  fi
  if [[ -x $prefix/bin/python ]]; then
    echo "$prefix/bin/python"
  elif ! uv python find --system --no-project "$2" 2>/dev/null; then
    missing "Python $2. Install micromamba, or run: uv python install '$2'"
  fi
}

# One test needs a Python that is too old for a kernel.
need_old_python() {
  local probe='import harness; harness.other_python(too_old=True)'
  PYTHONPATH=tests-integration uv run python -c "$probe" &>/dev/null && return
  REPLD_TEST_PYTHONS="${REPLD_TEST_PYTHONS:-}:$(find_python old '<3.11')"
}

# Fresh copies of the pinned hosts, and a Node.js that is new enough for them. The tests use no others.
need_hosts() {
  local folder="$tools/hosts" pins=tests-integration/hosts/package.json
  if [[ ! -x $folder/node/bin/node ]]; then
    if [[ ! $(type -P micromamba) ]]; then
      missing "micromamba, which installs the hosts' Node.js."
      return
    fi
    micromamba create --yes --quiet --prefix "$folder/node" --override-channels --channel conda-forge nodejs=24
  fi
  if ! cmp --silent "$pins" "$folder/installed.json"; then
    cp "$pins" "$folder/package.json"
    PATH="$folder/node/bin:$PATH" npm install --prefix "$folder" --no-package-lock --no-audit --no-fund \
      --before="$(sed -n 's/^exclude-newer = "\(.*\)"/\1/p' pyproject.toml)"
    cp "$pins" "$folder/installed.json"
  fi
  export REPLD_TEST_HOSTS="$folder"
}
