pools:
  monitoring:
    extends: true
    arch: arm64 # so GKE taints it, and the apps on it tolerate that too

apps:
  contour-external: &contour
    profile: contour
    pool: contour-external
    helm: {chart: examples/charts/contour, namespace: "{app}"}
  contour-internal-0: {<<: *contour, pool: contour-internal-0}
  contour-internal-1: {<<: *contour, pool: contour-internal-1}
  contour-internal-2: {<<: *contour, pool: contour-internal-2}
  contour-internal-3: {<<: *contour, pool: contour-internal-3}
  monitoring:
    profile: kube-prometheus-stack
    pool: monitoring
    helm: {chart: examples/charts/kube-prometheus-stack, namespace: monitoring}
