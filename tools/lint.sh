#!/usr/bin/env bash
# Checks formatting, layers, types and lint. With --fix, only formats. Run it through `make lint`.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files --cached --others --exclude-standard -- "$@"; }
mapfile -t cpp < <(files '*.h' '*.cpp' '*.c' 'bench/*.java')
mapfile -t python < <(files '*.py' tools/services tools/cluster bench/peers/run_peer tests/conformance/run tests/conformance/oracle/regenerate)
mapfile -t typed < <(printf '%s\n' "${python[@]}" | grep --invert-match '_test\.py$')
mapfile -t shell < <(files '*.sh' .ci/run)

[[ console/node_modules/.package-lock.json -nt console/package-lock.json ]] ||
  npm --prefix console ci --loglevel=error

if [[ ${1:-} == --fix ]]; then
  npm --prefix console run --silent format >/dev/null
  clang-format-19 -i "${cpp[@]}"
  build/venv/bin/ruff format "${python[@]}"
  exit
fi

clang-format-19 --dry-run --Werror "${cpp[@]}"
build/venv/bin/ruff format --check "${python[@]}"
build/venv/bin/ruff check "${python[@]}"
build/venv/bin/mypy --scripts-are-modules "${typed[@]}"
npm --prefix console run --silent lint
shellcheck "${shell[@]}"
tools/check_layers.py
tools/check_type_names.py
tools/lint_cpp.py
