provenOn: redis 23.1.1
components:
  master:
    path: master
    workloads: ["StatefulSet/{release}*-master"]
    podLabels:
      app.kubernetes.io/component: master
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: redis
    defaults:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/component: master
                    app.kubernetes.io/instance: "{release}"
                    app.kubernetes.io/name: redis
                topologyKey: kubernetes.io/hostname
  replica:
    path: replica
    workloads: ["StatefulSet/{release}*-replicas"]
    podLabels:
      app.kubernetes.io/component: replica
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: redis
    defaults:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/component: replica
                    app.kubernetes.io/instance: "{release}"
                    app.kubernetes.io/name: redis
                topologyKey: kubernetes.io/hostname
