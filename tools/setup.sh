#!/usr/bin/env bash
# Installs what is missing to build; or for `test`, `lint`, `fuzz` or `services`.
set -euo pipefail
cd "$(dirname "$0")/.."

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install what matches $* yourself." >&2
    return
  fi
  local package missing=() as_root=()
  umask 022
  while read -r package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done < <(grep --no-filename --invert-match '^#' "$@")
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update --quiet
  if [[ ${missing[*]} == *postgresql* ]]; then
    # Only the programs are wanted, not a cluster that starts with the machine.
    local settings=/etc/postgresql-common/createcluster.d/weir.conf
    "${as_root[@]}" install -D --mode=644 /dev/stdin "$settings" <<<'create_main_cluster = false'
    # shellcheck disable=SC2064  # The variables are gone by then.
    trap "${as_root[*]} rm -f $settings" EXIT
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --quiet --yes --no-install-recommends "${missing[@]}"
}

# Node.js from elsewhere brings its own npm, and Debian's would conflict with it.
install_node() {
  command -v npm >/dev/null || install_packages <(printf '%s\n' nodejs npm)
}

install_python_tools() {
  cmp --silent tools/requirements.txt build/venv/requirements.txt && return
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check --requirement tools/requirements.txt
  cp tools/requirements.txt build/venv/
}

case ${1:-build} in
  build)
    install_packages tools/packages.txt
    install_node
    ;;
  fuzz) install_packages tools/packages.txt <(printf '%s\n' libclang-rt-19-dev llvm-19) ;;
  services) install_packages tools/service_packages.txt ;;
  test)
    install_packages tools/packages.txt tools/service_packages.txt tools/test_packages.txt
    install_node
    install_python_tools
    ;;
  lint)
    install_packages tools/packages.txt tools/lint_packages.txt
    install_node
    install_python_tools
    ;;
  *)
    echo "usage: $0 [build|test|lint|fuzz|services]" >&2
    exit 2
    ;;
esac
