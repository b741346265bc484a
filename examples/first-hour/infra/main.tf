resource "google_container_node_pool" "general" {
  cluster = "prod"
  name    = "general"
}

resource "google_container_node_pool" "shop" {
  cluster = "prod"
  name    = "shop"

  node_config {
    labels = { dedicated = "shop" }

    taint {
      key    = "dedicated"
      value  = "shop"
      effect = "NO_SCHEDULE"
    }
  }
}
