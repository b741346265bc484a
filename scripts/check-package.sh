#!/usr/bin/env bash
# Installs topogen from its packaged crate, and uses it outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --quiet --locked --allow-dirty --no-verify --target-dir "$scratch/package"
# With today's times on the files: by their packaged ones, cargo would reuse an earlier build.
tar -xzmf "$scratch"/package/package/topogen-*.crate -C "$scratch"
# The checkout's target folder has the dependencies built already. Its own topogen stays as it is.
CARGO_BUILD_BUILD_DIR=$PWD/target cargo install --quiet --locked --debug \
  --path "$scratch"/topogen-* --root "$scratch" --target-dir "$scratch/target"

mkdir "$scratch/fleet"
for command in init generate check; do
  "$scratch/bin/topogen" -C "$scratch/fleet" "$command"
done
