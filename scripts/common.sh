# shellcheck shell=bash
# What the scripts share: finding and installing what they need, and running cargo's tests and
# benchmarks off the network. Sourced, and written for bash 3.2, which is what macOS has.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# The test kit looks here whatever CARGO_TARGET_DIR says.
tools=$repository/target/tools
mac_chrome='/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
fail() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

as_root() {
  if [[ $EUID == 0 ]]; then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    fail "there is no sudo here; run this as root, then try again: $*"
  fi
}

# is_met NEED: a need is a program on PATH, unless it is named here.
is_met() {
  case $1 in
    cargo-fmt | cargo-clippy) cargo "${1#cargo-}" --version >/dev/null 2>&1 ;;
    venv) python3 -c 'import ensurepip, venv' 2>/dev/null ;;
    unshare) [[ $(unshare --help 2>&1) == *--map-current-user* ]] ;;
    chromium) have google-chrome || have chromium || have chromium-browser || [[ -x $mac_chrome ]] ;;
    sshd) [[ -x /usr/sbin/sshd ]] ;;
    *) have "$1" ;;
  esac
}

ask_for_chromium() {
  fail "the tests need a browser. Install Google Chrome, or put a build of Chromium on PATH as chromium, and try again"
}

# packages_for MANAGER NEED: prints the packages that meet the need.
packages_for() {
  case $1:$2 in
    brew:cc) fail "the linker is missing; run: xcode-select --install" ;;
    apt-get:cc) echo gcc libc6-dev ;;
    apk:cc) echo gcc musl-dev ;;
    *:cc) echo gcc ;;
    brew:npm) echo node ;;
    zypper:npm) echo npm-default ;;
    *:npm) echo nodejs npm ;;
    dnf:ps | yum:ps | pacman:ps) echo procps-ng ;;
    *:ps) echo procps ;;
    dnf:shellcheck | yum:shellcheck | zypper:shellcheck) echo ShellCheck ;;
    apt-get:venv) echo python3 python3-venv ;;
    brew:venv | pacman:venv) echo python ;;
    *:venv) echo python3 ;;
    apt-get:ssh-keygen) echo openssh-client ;;
    apk:ssh-keygen) echo openssh-keygen ;;
    zypper:ssh-keygen) echo openssh-common ;;
    *:ssh-keygen) echo openssh ;;
    pacman:sshd) echo openssh ;;
    *:sshd) echo openssh-server ;;
    apk:gh | pacman:gh) echo github-cli ;;
    # Homebrew's Chromium is not signed, and Ubuntu's is a snap, which cannot use a scratch home.
    brew:chromium) ask_for_chromium ;;
    apt-get:chromium) if grep -qis ubuntu /etc/os-release; then ask_for_chromium; else echo chromium; fi ;;
    *:bwrap) echo bubblewrap ;;
    *:unshare) echo util-linux ;;
    *) echo "$2" ;;
  esac
}

package_manager() {
  local manager
  for manager in apt-get dnf yum pacman zypper apk brew; do
    if have "$manager"; then
      echo "$manager"
      return
    fi
  done
  return 1
}

# install_packages MANAGER PACKAGE...
install_packages() {
  local manager=$1
  shift
  case $manager in
    apt-get)
      # One unreachable source fails the update, yet the others may hold all that is wanted.
      as_root apt-get update -qq || say "apt-get update failed; trying with the lists as they are"
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
      ;;
    dnf | yum) as_root "$manager" install -y "$@" ;;
    pacman) as_root pacman -Sy --needed --noconfirm "$@" ;;
    zypper) as_root zypper --non-interactive install "$@" ;;
    apk) as_root apk add "$@" ;;
    brew) brew install "$@" ;;
  esac
}

# need NEED...: says what the system lacks, then installs it in one go.
need() {
  local each manager missing=() packages=()
  for each in "$@"; do
    is_met "$each" || missing+=("$each")
  done
  ((${#missing[@]})) || return 0

  manager=$(package_manager) ||
    fail "missing: ${missing[*]}. Install that, or a package manager such as Homebrew, and try again"
  for each in "${missing[@]}"; do
    each=$(packages_for "$manager" "$each")
    # shellcheck disable=SC2206 # A need may take several packages, and their names are plain words.
    packages+=($each)
  done
  say "missing: ${missing[*]}. Installing with $manager: ${packages[*]}"
  install_packages "$manager" "${packages[@]}" >&2
  for each in "${missing[@]}"; do
    is_met "$each" || fail "$each is still missing; install it and try again"
  done
}

# need_basics [NEED...]: what it takes to build and run paneteam, and whatever else is named.
need_basics() {
  have cargo || fail "cargo is not on PATH; install Rust from https://rustup.rs and try again"
  need cc tmux "$@"
  # Builds from tmux's main branch have no number, and are new enough.
  if [[ $(tmux -V) =~ ^tmux\ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] < 302)); then
    fail "paneteam needs tmux 3.2 or later, and this is $(tmux -V); put a newer one first on PATH"
  fi
}

# need_cargo_command SUBCOMMAND COMPONENT
need_cargo_command() {
  is_met "cargo-$1" && return
  say "missing: cargo $1. Installing with rustup: $2"
  rustup component add "$2"
}

# need_package NAME PACKAGE VERSION [SCRIPT]: a pinned copy from npm, in a folder of its own. SCRIPT is
# the package's own last step, which npm may be set up not to run.
need_package() {
  local folder=$tools/$1-$3
  [[ -e $folder/installed ]] && return
  say "missing: $2 $3. Installing with npm in $folder"
  npm install --no-audit --no-fund --loglevel=error --ignore-scripts --prefix "$folder" "$2@$3" >&2
  [[ -z ${4-} ]] || node "$folder/node_modules/$2/$4" >&2
  touch "$folder/installed"
}

# All that a world in tests/kit uses.
need_test_kit() {
  local kit=$repository/tests/kit
  need_basics chromium git gh less npm ps zsh fish groff ssh-keygen
  # On Linux the agents' sandboxes need the first two, and the tests' other hosts the rest.
  [[ $(uname) != Linux ]] || need bwrap socat sshd unshare
  (($(node -p 'parseInt(process.versions.node)') >= 26)) ||
    fail "the tests need Node.js 26 or later, and this is $(node -v); put a newer one first on PATH"
  need_package claude-code @anthropic-ai/claude-code "$(<"$kit/claude-code-version")" install.cjs
  need_package codex @openai/codex "$(<"$kit/codex-version")"
  need_package gemini @google/gemini-cli "$(<"$kit/gemini-version")"
  need_package opencode opencode-ai "$(<"$kit/opencode-version")" postinstall.mjs
  need_package opencode2 @opencode/cli "$(<"$kit/opencode2-version")" postinstall.mjs
  need_package pi @earendil-works/pi-coding-agent "$(<"$kit/pi-version")"
  need_package copilot @github/copilot "$(<"$kit/copilot-version")"
}

# need_release PROFILE: builds the last release from this repository's history. Tests upgrade from a
# dev build, which is much quicker to make, and the benchmark compares with a release build.
need_release() {
  local commit=d534b76 folder=$tools/paneteam-format-1/$1
  [[ -e $folder/bin/paneteam ]] && return
  git -C "$repository" cat-file -e "$commit" ||
    fail "this clone lacks the last release, $commit; run: git fetch --unshallow"
  say "missing: the last release. Building $commit in $folder"
  mkdir -p "$folder/source" "$folder/bin"
  git -C "$repository" archive "$commit" | tar -x -C "$folder/source"
  CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false cargo build --quiet --profile "$1" --locked \
    --manifest-path "$folder/source/Cargo.toml" --target-dir "$folder/source/target"
  mv "$folder"/source/target/*/paneteam "$folder/bin"
  rm -r "$folder/source"
}

# build_paneteam PROFILE: builds it and prints its path, which depends on the person's cargo settings.
build_paneteam() {
  cargo build --manifest-path "$repository/Cargo.toml" --profile "$1" --locked --bin paneteam \
    --message-format=json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}

build_release() {
  build_paneteam release
}

# cargo_isolated SUBCOMMAND [ARG...]: cargo, with the right to make network namespaces for the
# programs that it runs. Root has it; anyone else gets it inside a user namespace.
cargo_isolated() {
  local subcommand=$1 runner='unshare --map-current-user --keep-caps --net'
  shift
  if [[ $(uname) != Linux ]] || unshare --net true 2>/dev/null; then
    cargo "$subcommand" "$@"
    return
  fi
  need unshare
  $runner true || fail "this system lets you make no user namespace, and the tests need one to stay" \
    "off the network. Run as root or, on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
  cargo "$subcommand" --config "target.'cfg(unix)'.runner='$runner'" "$@"
}
