cluster = "aks-flux"

pools = {
  spot = { priority = "Spot" }
}
