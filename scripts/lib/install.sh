# shellcheck shell=bash
# The install steps that the scripts share. Source this from the repository's root.
# Each step says what it does, and does nothing when it has been done before.

# The scripts and tests look for the programs here, whatever the person's cargo settings say.
export CARGO_TARGET_DIR="$PWD/target"
TOOLS="$PWD/target/tools"

BUILD_PACKAGES=(build-essential ca-certificates libdbus-1-dev libwebkit2gtk-4.1-dev pkg-config xdg-utils)
TEST_PACKAGES=(
  chromium curl dbus dbus-x11 dunst fonts-dejavu-core gir1.2-gtk-3.0 git gnome-keyring jq libfaketime libglib2.0-bin
  libsecret-tools openbox openssl python3 python3-gi python3-venv webkit2gtk-driver wmctrl xauth xclip xdotool xvfb
)

say() {
  printf '==> %s\n' "$*" >&2
}

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

require_rust_and_node() {
  command -v cargo >/dev/null || fail "Rust is missing. Install Rust 1.95 or later, then try again."
  command -v npm >/dev/null || fail "Node is missing. Install Node 20.19 or later, then try again."
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || fail "This step needs root, and sudo is missing. As root, run: $*"
    sudo "$@"
  fi
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${Status}' "$1" 2>/dev/null) == *'ok installed'* ]]
}

apt_install() {
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"
}

install_system_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt, so no system packages are installed. docs/install.md names what is needed."
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing system packages: ${missing[*]}"
  apt_install "${missing[@]}"
}

# once STAMP INPUT... -- COMMAND...: runs the command unless it has succeeded with the same input files.
once() {
  local stamp=$1 inputs=() sum
  shift
  while [[ $1 != -- ]]; do
    inputs+=("$1")
    shift
  done
  shift
  sum=$(cksum "${inputs[@]}" | cksum)
  [[ -f $stamp && $(<"$stamp") == "$sum" ]] && return
  "$@"
  echo "$sum" >"$stamp"
}

install_npm_packages() {
  once "$1/node_modules/.installed" "$1/package-lock.json" -- npm_clean_install "$1"
}

npm_clean_install() {
  say "Installing the npm packages that $1/package.json names"
  (cd "$1" && npm ci --include=dev --no-audit --no-fund --loglevel=error)
}

# The Rust programs take their pages from ui/dist, so this comes before any cargo build.
# An unchanged interface is left alone: rewriting it would make cargo rebuild the programs too.
build_ui() {
  install_npm_packages ui
  local source sources=(docs/openapi.json)
  while IFS= read -r source; do
    sources+=("$source")
  done < <(find ui icons \( -name node_modules -o -name dist \) -prune -o -type f ! -name schema.d.ts -print | sort)
  once ui/dist/.built "${sources[@]}" -- bundle_ui
}

bundle_ui() {
  say "Building the interface"
  (cd ui && npm run --silent build)
}

build_release() {
  require_rust_and_node
  install_system_packages "${BUILD_PACKAGES[@]}"
  say "Building Kitbag (the first build takes several minutes)"
  cargo build --release --locked
}

install_rust_linters() {
  if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
    command -v rustup >/dev/null || fail "rustfmt or clippy is missing. Install them as you did Rust, then try again."
    say "Installing rustfmt and clippy"
    rustup component add rustfmt clippy
  fi
}

# Everything that tests/support needs in order to start real servers with no network.
install_test_servers() {
  install_npm_packages .
  once "$TOOLS/npm/.installed" package-lock.json tests/support/fill-npm-cache.mjs -- prepare_npx_servers
  once "$TOOLS/python/.installed" tests/support/requirements.txt -- install_python_tools
  once "$TOOLS/wheels/.installed" tests/support/uvx-servers.txt -- download_uvx_servers
  once "$TOOLS/mirror/.installed" tests/support/requirements.txt tests/runtimes/pack-runtimes.sh -- pack_runtimes
}

prepare_npx_servers() {
  say "Preparing the pinned servers for npx"
  rm -rf "$TOOLS/npm-cache"
  node tests/support/fill-npm-cache.mjs
}

pack_runtimes() {
  say "Packing Node, uv and Python for the tests' download mirror"
  tests/runtimes/pack-runtimes.sh "$TOOLS"
}

install_python_tools() {
  say "Installing uv, fastmcp and the Python MCP client"
  python3 -m venv "$TOOLS/python"
  "$TOOLS/python/bin/pip" install --quiet --disable-pip-version-check --requirement tests/support/requirements.txt
}

download_uvx_servers() {
  say "Downloading the pinned servers for uvx"
  rm -rf "$TOOLS/wheels"
  "$TOOLS/python/bin/pip" download --quiet --disable-pip-version-check --only-binary=:all: \
    --dest "$TOOLS/wheels" --requirement tests/support/uvx-servers.txt
}
