# What `kubectl get nodes -o yaml` prints, cut down to labels and taints.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: gke-prod-general-1
      labels: {cloud.google.com/gke-nodepool: general, topology.kubernetes.io/zone: europe-west1-b}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gke-prod-shop-1
      labels: {cloud.google.com/gke-nodepool: shop, dedicated: shop, topology.kubernetes.io/zone: europe-west1-b}
    spec:
      taints: [{key: dedicated, value: shop, effect: NoSchedule}]
