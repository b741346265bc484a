provenOn: fluent-bit 0.58.1
components:
  main:
    path: "."
    fields: {topologySpreadConstraints: false}
    workloads: ["DaemonSet/{release}-fluent-bit", "DaemonSet/{release}"]
    daemonSet: true
    scope: cluster
