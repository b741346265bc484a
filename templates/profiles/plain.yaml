# For a chart that takes nodeSelector, tolerations and affinity at its top level, as `helm create` makes it.
components:
  main:
    path: .
    podLabels: {app.kubernetes.io/instance: "{release}"}
