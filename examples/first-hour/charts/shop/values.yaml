web: {replicas: 1, nodeSelector: {}, tolerations: []}
worker: {replicas: 1, nodeSelector: {}, tolerations: []}
