provenOn: argo-cd 10.1.1, with redis-ha 4.39.0
components:
  # A component's own selector or affinity displaces the one under `global`, so each restates it.
  controller:
    path: controller
    workloads: ["StatefulSet/*-application-controller", "Deployment/*-application-controller"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-application-controller}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-application-controller
                topologyKey: kubernetes.io/hostname
  server:
    path: server
    workloads: ["Deployment/*-server"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-server}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-server
                topologyKey: kubernetes.io/hostname
  repo-server:
    path: repoServer
    workloads: ["Deployment/*-repo-server"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-repo-server}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-repo-server
                topologyKey: kubernetes.io/hostname
  applicationset:
    path: applicationSet
    workloads: ["Deployment/*-applicationset-controller"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-applicationset-controller}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-applicationset-controller
                topologyKey: kubernetes.io/hostname
  notifications:
    path: notifications
    workloads: ["Deployment/*-notifications-controller"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-notifications-controller}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-notifications-controller
                topologyKey: kubernetes.io/hostname
  commit-server:
    path: commitServer
    workloads: ["Deployment/*-commit-server"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-commit-server}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-commit-server
                topologyKey: kubernetes.io/hostname
  dex:
    path: dex
    workloads: ["Deployment/*-dex-server"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-dex-server}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-dex-server
                topologyKey: kubernetes.io/hostname
  redis:
    path: redis
    workloads: ["Deployment/*-redis"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: argocd-redis}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-redis
                topologyKey: kubernetes.io/hostname
  redis-secret-init:
    path: redisSecretInit
    workloads: ["Job/*-redis-secret-init"]
    fields: {topologySpreadConstraints: false}
    defaults:
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: argocd-redis-secret-init
                topologyKey: kubernetes.io/hostname
  redis-ha:
    path: redis-ha
    workloads: ["StatefulSet/*-redis-ha-server"]
    fields: {affinity: false, nodeAffinity: redis-ha.additionalAffinities.nodeAffinity, topologySpreadConstraints: false}
  # The proxy takes its selector and tolerations from `redis-ha`, so the two are placed alike.
  redis-ha-proxy:
    path: redis-ha
    workloads: ["Deployment/*-redis-ha-haproxy"]
    fields: {affinity: false, nodeAffinity: redis-ha.haproxy.additionalAffinities.nodeAffinity, topologySpreadConstraints: false}
