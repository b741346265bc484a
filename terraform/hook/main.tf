# Regenerates one cluster's files after its pools change. Use one instance for each cluster.
# It neither commits nor pushes.

terraform {
  required_version = ">= 1.4"
}

variable "cluster" {
  description = "The cluster's name in the topology."
  type        = string
}

variable "topology" {
  description = "The cluster in the topology's own schema: platform, pools, and so on."
  type        = any
}

variable "repository" {
  description = "The root of the topogen repository."
  type        = string
}

variable "file_name" {
  description = "The imported file's name. Give each state that feeds this cluster its own."
  type        = string
  default     = "terraform"
}

variable "topogen" {
  description = "The topogen program."
  type        = string
  default     = "topogen"
}

locals {
  clusters = jsonencode({ (var.cluster) = var.topology })
}

resource "terraform_data" "regenerate" {
  triggers_replace = [sha256(local.clusters), var.file_name]

  lifecycle {
    precondition {
      condition     = length(local.clusters) < 131000
      error_message = "This cluster's topology does not fit in an environment variable (128 KiB). Import it from `terraform output -json` in a CI step."
    }
  }

  # `terraform output` is silently stale inside a provisioner, so the pools travel in the environment.
  # So does every other input, which keeps each of them away from the shell.
  provisioner "local-exec" {
    command = "\"$TOPOGEN\" -C \"$TOPOGEN_REPOSITORY\" import terraform --env TOPOGEN_CLUSTERS --name=\"$TOPOGEN_FILE\" --generate"
    environment = {
      TOPOGEN            = var.topogen
      TOPOGEN_REPOSITORY = var.repository
      TOPOGEN_FILE       = var.file_name
      TOPOGEN_CLUSTERS   = local.clusters
    }
  }
}
