provenOn: keda 2.20.2
components:
  metrics-server:
    path: metricsServer
    fields: {topologySpreadConstraints: topologySpreadConstraints.metricsServer}
    workloads: [Deployment/keda-operator-metrics-apiserver]
    podLabels: {app: keda-operator-metrics-apiserver}
  operator:
    path: operator
    fields: {topologySpreadConstraints: topologySpreadConstraints.operator}
    workloads: [Deployment/keda-operator]
    podLabels: {app: keda-operator}
  webhooks:
    path: webhooks
    fields: {topologySpreadConstraints: topologySpreadConstraints.webhooks}
    workloads: [Deployment/keda-admission-webhooks]
    podLabels: {app: keda-admission-webhooks}
