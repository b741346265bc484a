apiVersion: operator.victoriametrics.com/v1beta1
kind: VMCluster
components:
  vmstorage: {path: spec.vmstorage, when: spec.vmstorage, replicas: spec.vmstorage.replicaCount}
  vmselect: {path: spec.vmselect, when: spec.vmselect, replicas: spec.vmselect.replicaCount}
  vminsert: {path: spec.vminsert, when: spec.vminsert, replicas: spec.vminsert.replicaCount}
