#!/usr/bin/env bash
# Annotates drift and the verdicts. Both run, whichever fails.
set -uo pipefail

verify=(verify)
[[ $STRICT == false ]] || verify+=(--strict)

status=0
topogen -C "$FOLDER" check --format github || status=$?
topogen -C "$FOLDER" "${verify[@]}" --format github || status=$?
exit "$status"
