provenOn: external-secrets 2.9.0
components:
  main:
    path: "."
    workloads: ["Deployment/{release}-external-secrets", "Deployment/{release}"]
    podLabels:
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: external-secrets
  cert-controller:
    path: certController
    workloads: ["Deployment/{release}*-cert-controller"]
    podLabels:
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: external-secrets-cert-controller
  webhook:
    path: webhook
    workloads: ["Deployment/{release}*-webhook"]
    podLabels:
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: external-secrets-webhook
