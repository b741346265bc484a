#!/usr/bin/env bash
# Runs a command with the programs that the tests need. What PATH lacks comes from conda-forge, into .tools/.
set -euo pipefail

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools/programs"
helm3="${tools%/*}/helm3"
PATH="$PATH:$tools/bin"

# A program, its package, and the suites that need it.
needs=(
  "helm kubernetes-helm verify,deployments,rules,snapshots,learn,adopt,remote_charts,profiles,docs"
  "kustomize kustomize deployments,verify,docs,resources,pipelines,public_data"
  "flux flux deployments"
  "helmfile helmfile pipelines,deployments"
  "actionlint actionlint pipelines"
  "shellcheck shellcheck pipelines"
  "pre-commit pre-commit pipelines"
  "jq jq pipelines"
  "tofu opentofu hook,pools,deployments"
  "etcd etcd scheduler,public_data"
  "kube-apiserver kubernetes-server scheduler,public_data"
  "kube-scheduler kubernetes-server scheduler"
  "kube-controller-manager kubernetes-server scheduler"
  "openssl openssl scheduler,public_data"
  "curl curl pipelines"
)

missing() {
  for need in "${needs[@]}"; do
    command -v "${need%% *}" >/dev/null || echo "$need"
  done
}

install() {
  local prefix=$1 verb=create installer
  shift
  installer=$(command -v micromamba mamba conda | head -n 1) || true
  [[ -n $installer ]] || return 1
  [[ -d $prefix/conda-meta ]] && verb=install
  echo "installing into $prefix: $*" >&2
  "$installer" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

packages=$(missing | cut -d ' ' -f 2 | sort -u)
# shellcheck disable=SC2086 # one word for each package
[[ -z $packages ]] || install "$tools" $packages || true

lacking=$(missing)
if [[ -n $lacking ]]; then
  while read -r program _ suites; do
    echo "no $program, and it could not be installed: skipping the tests of $suites that need it" >&2
  done <<<"$lacking"
  [[ ${CI:-} != true ]] || exit 1
fi

# The tests that matter for both Helm versions also run with this one.
if [[ -z ${TOPOGEN_HELM3:-} && ${CI:-} == true ]]; then
  [[ -x $helm3/bin/helm ]] || install "$helm3" kubernetes-helm=3 ||
    echo "no Helm 3, and it could not be installed: testing only the Helm on PATH" >&2
fi
[[ ! -x $helm3/bin/helm ]] || export TOPOGEN_HELM3=${TOPOGEN_HELM3:-$helm3/bin/helm}

# Terraform's Helm provider is a plugin, and so is not on PATH.
find_provider() { find "$tools/plugins" -name 'terraform-provider-helm_*' 2>/dev/null | head -n 1 || true; }
if [[ -z ${TOPOGEN_HELM_PROVIDER:-} ]]; then
  [[ -n $(find_provider) ]] || install "$tools" terraform-provider-helm=3 || true
  provider=$(find_provider)
  [[ -z $provider ]] || export TOPOGEN_HELM_PROVIDER=${provider%/*}
fi

exec "$@"
