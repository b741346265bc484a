provenOn: datadog 3.240.0
components:
  agents:
    path: agents
    fields: {topologySpreadConstraints: false}
    workloads: ["DaemonSet/{release}-datadog", "DaemonSet/{release}"]
    daemonSet: true
    scope: cluster
  cluster-agent:
    path: clusterAgent
    workloads: ["Deployment/{release}*-cluster-agent"]
    defaults:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                labelSelector:
                  matchLabels: {app: "{release}-datadog-cluster-agent"}
                topologyKey: kubernetes.io/hostname
  cluster-checks-runner:
    path: clusterChecksRunner
    workloads: ["Deployment/{release}*-clusterchecks"]
    defaults:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                labelSelector:
                  matchLabels: {app: "{release}-datadog-clusterchecks"}
                topologyKey: kubernetes.io/hostname
  operator:
    path: operator
    fields: {topologySpreadConstraints: false}
    workloads: ["Deployment/{release}-operator"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: operator}
