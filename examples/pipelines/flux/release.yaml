apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: contour-external
spec:
  interval: 10m
  chart:
    spec:
      chart: ./examples/charts/contour
      sourceRef: {kind: GitRepository, name: fleet, namespace: flux-system}
  valuesFrom:
    - {kind: ConfigMap, name: contour-external-placement} # last, after any of your own
