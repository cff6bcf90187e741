"""A folder to a `Dataset`: its logs, manifests, topologies and stored tables."""
