variable "cluster" {
  type = string
}

variable "pools" {
  type = map(object({
    priority = optional(string, "Regular")
    labels   = optional(map(string), {})
    taints   = optional(list(string), [])
  }))
}

resource "azurerm_resource_group" "main" {
  name     = var.cluster
  location = "westeurope"
}

resource "azurerm_kubernetes_cluster" "main" {
  name                = var.cluster
  dns_prefix          = var.cluster
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name

  default_node_pool {
    name       = "system"
    vm_size    = "Standard_D4s_v5"
    node_count = 3
  }

  identity {
    type = "SystemAssigned"
  }
}

resource "azurerm_kubernetes_cluster_node_pool" "this" {
  for_each = var.pools

  kubernetes_cluster_id = azurerm_kubernetes_cluster.main.id
  name                  = each.key
  vm_size               = "Standard_D8s_v5"
  priority              = each.value.priority
  node_labels           = each.value.labels
  node_taints           = each.value.taints

  auto_scaling_enabled = true
  min_count            = 0
  max_count            = 10
}
