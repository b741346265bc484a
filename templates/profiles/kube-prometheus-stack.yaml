provenOn: kube-prometheus-stack 88.5.3
components:
  prometheus:
    path: prometheus.prometheusSpec
    workloads: ["Prometheus/*", "PrometheusAgent/*"]
    podLabels: {app.kubernetes.io/name: prometheus}
  alertmanager:
    path: alertmanager.alertmanagerSpec
    workloads: ["Alertmanager/*"]
    podLabels: {app.kubernetes.io/name: alertmanager}
  thanos-ruler:
    path: thanosRuler.thanosRulerSpec
    workloads: ["ThanosRuler/*"]
    podLabels: {app.kubernetes.io/name: thanos-ruler}
  operator:
    path: prometheusOperator
    workloads: ["Deployment/*-operator"]
    fields: {topologySpreadConstraints: false}
  admission-webhook:
    path: prometheusOperator.admissionWebhooks.deployment
    workloads: ["Deployment/*-operator-webhook"]
    fields: {topologySpreadConstraints: false}
  admission-patch:
    path: prometheusOperator.admissionWebhooks.patch
    workloads: ["Job/*-admission-create", "Job/*-admission-patch"]
    fields: {topologySpreadConstraints: false}
  crd-upgrade:
    path: crds.upgradeJob
    workloads: ["Job/*crds-upgrade"]
  grafana:
    path: grafana
    workloads: ["Deployment/*grafana", "StatefulSet/*grafana"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: grafana}
  image-renderer:
    path: grafana.imageRenderer
    workloads: ["Deployment/*-image-renderer"]
    fields: {topologySpreadConstraints: false}
  kube-state-metrics:
    path: kube-state-metrics
    workloads: ["Deployment/*kube-state-metrics", "StatefulSet/*kube-state-metrics"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: kube-state-metrics}
  node-exporter:
    path: prometheus-node-exporter
    workloads: ["DaemonSet/*node-exporter"]
    fields: {topologySpreadConstraints: false}
    daemonSet: true
    scope: cluster
    defaults:
      tolerations: [{effect: NoSchedule, operator: Exists}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
                  - {key: type, operator: NotIn, values: [virtual-kubelet]}
  windows-exporter:
    path: prometheus-windows-exporter
    workloads: ["DaemonSet/*windows-exporter"]
    fields: {topologySpreadConstraints: false}
    daemonSet: true
    scope: cluster
    defaults:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{effect: NoSchedule, operator: Exists}]
