provenOn: cloudnative-pg 0.29.0
components:
  main:
    path: "."
    workloads: ["Deployment/{release}-cloudnative-pg", "Deployment/{release}"]
    podLabels:
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: cloudnative-pg
