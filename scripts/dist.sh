#!/usr/bin/env bash
# Builds topogen for this machine, and writes its archive and the sums of all archives to dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

target=$(rustc --print host-tuple)

# The binary must need none of this machine's libraries.
export LIBGIT2_NO_PKG_CONFIG=1 LIBZ_SYS_STATIC=1
if [[ $target == *-linux-* ]]; then
  export RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static"
fi
cargo build --locked --release --target "$target"

scripts/archive.sh "${CARGO_TARGET_DIR:-target}/$target/release/topogen" "$target" dist
