apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
components:
  alertmanager:
    path: spec
    replicas: spec.replicas
    podLabels: {app.kubernetes.io/name: alertmanager, alertmanager: "{name}"}
    otherPodLabels: {app.kubernetes.io/instance: "{name}", app.kubernetes.io/managed-by: prometheus-operator}
