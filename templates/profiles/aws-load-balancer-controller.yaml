provenOn: aws-load-balancer-controller 3.5.0
components:
  main:
    path: "."
    workloads: ["Deployment/{release}-aws-load-balancer-controller", "Deployment/{release}"]
    podLabels:
      app.kubernetes.io/instance: "{release}"
      app.kubernetes.io/name: aws-load-balancer-controller
    defaults:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                labelSelector:
                  matchExpressions:
                    - key: app.kubernetes.io/name
                      operator: In
                      values: [aws-load-balancer-controller]
                topologyKey: kubernetes.io/hostname
