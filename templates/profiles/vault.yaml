provenOn: vault 0.34.1
components:
  server:
    path: server
    workloads: ["StatefulSet/*"]
    podLabels: {app.kubernetes.io/instance: "{release}", component: server}
    format: string
    defaults:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  app.kubernetes.io/instance: "{release}"
                  app.kubernetes.io/name: vault
                  component: server
              topologyKey: kubernetes.io/hostname
  injector:
    path: injector
    workloads: ["Deployment/*-agent-injector"]
    podLabels: {app.kubernetes.io/instance: "{release}", component: webhook}
    format: string
    defaults:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  app.kubernetes.io/instance: "{release}"
                  app.kubernetes.io/name: vault-agent-injector
                  component: webhook
              topologyKey: kubernetes.io/hostname
  csi:
    path: csi.pod
    workloads: ["DaemonSet/*-csi-provider"]
    format: string
    fields: {topologySpreadConstraints: false}
    daemonSet: true
    scope: cluster
