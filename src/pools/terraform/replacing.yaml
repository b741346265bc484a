# The arguments of a pool whose change takes its nodes away. Under `recreate` the pool is deleted and made
# anew. Under `roll` it stays, and gets new nodes before the old ones are drained. Each argument has the
# value that it has where it is left out, or null where the pool then keeps what it has.
aws_eks_node_group:
  source: terraform-provider-aws 6, ForceNew in internal/service/eks/node_group.go; Amazon's page on updating a node group
  recreate:
    ami_type: null
    capacity_type: ON_DEMAND
    disk_size: null
    instance_types: null
    node_role_arn: null
    remote_access: []
    subnet_ids: null
  roll: {launch_template.0.version: null, release_version: null, version: null}

google_container_node_pool:
  source: terraform-provider-google at e03b762, ForceNew in resource_container_node_pool.go and node_config.go
  recreate:
    initial_node_count: null
    max_pods_per_node: null
    network_config.0.pod_range: null
    node_config.0.advanced_machine_features: []
    node_config.0.boot_disk_kms_key: ""
    node_config.0.ephemeral_storage_local_ssd_config: []
    node_config.0.flex_start: false
    node_config.0.guest_accelerator: null
    node_config.0.local_nvme_ssd_block_config: []
    node_config.0.local_ssd_count: 0
    node_config.0.metadata: null
    node_config.0.min_cpu_platform: ""
    node_config.0.oauth_scopes: null
    node_config.0.preemptible: false
    node_config.0.reservation_affinity: []
    node_config.0.sandbox_config: []
    node_config.0.service_account: null
    node_config.0.shielded_instance_config: null
    node_config.0.spot: false
    placement_policy: []
    queued_provisioning: []
  roll:
    node_config.0.disk_size_gb: 100
    node_config.0.disk_type: null
    node_config.0.image_type: COS_CONTAINERD
    node_config.0.kubelet_config: null
    node_config.0.linux_node_config: null
    node_config.0.machine_type: e2-medium
    version: null

azurerm_kubernetes_cluster_node_pool:
  source: terraform-provider-azurerm at 69697b7, ForceNew and cycleNodePoolProperties in the node pool's and the cluster's resource
  recreate:
    capacity_reservation_group_id: ""
    eviction_policy: null
    gpu_driver: null
    gpu_instance: ""
    host_group_id: ""
    os_type: Linux
    priority: Regular
    proximity_placement_group_id: ""
    spot_max_price: -1
  roll:
    fips_enabled: false
    host_encryption_enabled: false
    kubelet_config: []
    linux_os_config: []
    max_pods: null
    only_critical_addons_enabled: false
    orchestrator_version: null
    os_disk_size_gb: null
    os_disk_type: Managed
    pod_subnet_id: ""
    ultra_ssd_enabled: false
    vm_size: null
    vnet_subnet_id: ""
    zones: []

scaleway_k8s_pool:
  source: The provider's page on this resource
  recreate: {node_type: null}
