provenOn: contour 0.7.0
components:
  # The certgen hook has no keys of its own, and borrows these.
  contour:
    path: contour
    workloads: ["Deployment/*-contour", "Job/*-contour-certgen"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/component: contour}
    defaults:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/instance: "{release}"
                    app.kubernetes.io/name: contour
                    app.kubernetes.io/component: contour
                topologyKey: kubernetes.io/hostname
  envoy:
    path: envoy
    workloads: ["DaemonSet/*-envoy", "Deployment/*-envoy"]
    podLabels: {app.kubernetes.io/instance: "{release}", app.kubernetes.io/component: envoy}
    daemonSet: true
    scope: app
