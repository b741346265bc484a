provenOn: longhorn 1.6.1-rc3
components:
  driver:
    path: longhornDriver
    fields: {affinity: false, topologySpreadConstraints: false}
    workloads: [Deployment/longhorn-driver-deployer]
    podLabels: {app: longhorn-driver-deployer}
  manager:
    path: longhornManager
    fields: {affinity: false, topologySpreadConstraints: false}
    workloads:
      - DaemonSet/longhorn-manager
      - Job/longhorn-post-upgrade
      - Job/longhorn-pre-upgrade
      - Job/longhorn-uninstall
    daemonSet: true
    scope: app
  ui:
    path: longhornUI
    fields: {affinity: false, topologySpreadConstraints: false}
    workloads: [Deployment/longhorn-ui]
    podLabels: {app: longhorn-ui}
template: longhorn.yaml.j2
