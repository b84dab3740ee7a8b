#!/usr/bin/env bash
# Runs rustc, without the coverage passes for a dependency. Tracing each comparison in the regex
# engine and the token tables would slow the fuzzer and lead it away from this project's code.
if [[ "${CARGO_PKG_NAME:-}" != tokenranger* ]]; then
  for argument; do
    shift
    [[ "$argument" == *sancov* || "$argument" == *sanitizer-coverage* ]] || set -- "$@" "$argument"
  done
fi
exec "$@"
