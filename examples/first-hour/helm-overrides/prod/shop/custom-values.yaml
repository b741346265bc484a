web:
  replicas: 3
  nodeSelector:
    dedicated: shop
  tolerations:
    - {key: dedicated, operator: Equal, value: shop, effect: NoSchedule}
worker:
  nodeSelector:
    dedicated: shop
