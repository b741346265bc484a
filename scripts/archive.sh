#!/usr/bin/env bash
# Usage: scripts/archive.sh BINARY TARGET FOLDER
# Packs a binary with its manual as FOLDER/topogen-VERSION-TARGET.tar.gz, and rewrites FOLDER/SHA256SUMS.
set -euo pipefail
binary=$1 target=$2 folder=$3
project=$(dirname "$0")/..

version=$("$binary" --version)
name=topogen-${version##* }-$target
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir -p "$scratch/$name"/{man,completions,examples} "$folder"
cp "$binary" "$scratch/$name/topogen"
cp -R "$project"/{LICENSE,README.md,docs} "$scratch/$name"
cp -R "$project"/examples/{first-hour,pipelines} "$scratch/$name/examples"

"$binary" man >"$scratch/$name/man/topogen.1"
"$binary" completions bash >"$scratch/$name/completions/topogen.bash"
"$binary" completions zsh >"$scratch/$name/completions/_topogen"
"$binary" completions fish >"$scratch/$name/completions/topogen.fish"

tar -czf "$folder/$name.tar.gz" -C "$scratch" "$name"
cd "$folder"
shasum -a 256 topogen-*.tar.gz >SHA256SUMS
