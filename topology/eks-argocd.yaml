# A cluster that Argo CD deploys to. Its entries only place apps: what runs is read from `deploy`.
platform: eks

deploy:
  - argocd: examples/argocd
    destination: {name: eks-argocd, server: "https://eks.example.org"}

pools:
  general: {}
  ingress:
    labels: {dedicated: ingress}
    taints: ["dedicated=ingress:NoSchedule"]

apps:
  contour: {profile: contour, pool: ingress}
  web: {profile: plain, pool: general}
