provenOn: prometheus-blackbox-exporter 11.17.2
components:
  main:
    path: "."
    workloads: ["Deployment/{release}-prometheus-blackbox-exporter", "Deployment/{release}"]
    podLabels:
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: prometheus-blackbox-exporter
