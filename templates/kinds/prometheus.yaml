apiVersion: monitoring.coreos.com/v1
kind: Prometheus
components:
  prometheus:
    path: spec
    replicas: spec.replicas
    podLabels: {app.kubernetes.io/name: prometheus, operator.prometheus.io/name: "{name}"}
