#!/usr/bin/env bash
# Downloads a release for this runner, checks its sum, and puts it on the PATH of the later steps.
set -euo pipefail

version=${VERSION:-$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")}
version=${version#v}
releases=${RELEASES:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download}

fail() {
  echo "::error title=topogen::$1"
  exit 1
}

[[ $version =~ ^[0-9A-Za-z.+-]+$ ]] || fail "the input 'version' must be a version, such as 1.2.3"

case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) target=x86_64-unknown-linux-gnu ;;
Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
macOS-X64) target=x86_64-apple-darwin ;;
macOS-ARM64) target=aarch64-apple-darwin ;;
*) fail "there is no build for $RUNNER_OS on $RUNNER_ARCH" ;;
esac
name=topogen-$version-$target

cd "$(mktemp -d "$RUNNER_TEMP/topogen.XXXXXX")"
for file in SHA256SUMS "$name.tar.gz"; do
  curl --fail --silent --show-error --location --retry 3 --output "$file" --url "$releases/v$version/$file" ||
    fail "$file of the release $version could not be downloaded"
done

grep --fixed-strings --line-regexp --quiet "$(shasum -a 256 "$name.tar.gz")" SHA256SUMS ||
  fail "$name.tar.gz does not have the sum that SHA256SUMS gives"

tar -xzf "$name.tar.gz"
echo "$PWD/$name" >>"$GITHUB_PATH"
