provenOn: external-dns 9.0.4
components:
  main:
    path: "."
    workloads: ["Deployment/{release}-external-dns", "Deployment/{release}"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: external-dns}
    defaults:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                labelSelector:
                  matchLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/name: external-dns}
                topologyKey: kubernetes.io/hostname
