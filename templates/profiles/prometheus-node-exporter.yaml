provenOn: prometheus-node-exporter 4.56.1
components:
  node-exporter:
    path: .
    workloads: ["DaemonSet/*"]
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
