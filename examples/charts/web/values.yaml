replicas: 2
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
