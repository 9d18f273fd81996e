#!/usr/bin/env bash
# Fuzzes the given targets, or all, for so many seconds each. Run it through `make fuzz`.
# usage: fuzz.sh SECONDS [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."
fuzzer=build/fuzz/bin/weir-fuzz
seconds=$1
shift
targets=("$@")
((${#targets[@]} > 0)) || mapfile -t targets < <("$fuzzer")

fuzz() {
  local folder=build/fuzz/work/$1 starts=()
  mkdir -p "$folder/corpus"
  [[ -d tests/fuzz/findings/$1 ]] && starts+=("tests/fuzz/findings/$1")
  [[ $1 == sql ]] && starts+=(tests/conformance/cases)
  if WEIR_FUZZ_TARGET=$1 WEIR_FUZZ_SEEDS=$folder/corpus "$fuzzer" -max_total_time="$seconds" \
    -max_len=4096 -len_control=10 -timeout=30 -rss_limit_mb=4096 -artifact_prefix="$folder/" \
    "$folder/corpus" "${starts[@]}" >"$folder/log" 2>&1; then
    echo "$1: $(tail -n 1 "$folder/log")"
  else
    echo "$1: FAILED, see $folder/log. Once it is mended, keep the input in tests/fuzz/findings/$1/"
    return 1
  fi
}

export -f fuzz
export fuzzer seconds
printf '%s\n' "${targets[@]}" | xargs --max-procs "$(nproc)" --replace bash -c 'fuzz {}'
