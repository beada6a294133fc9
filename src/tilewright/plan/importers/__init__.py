"""Reading models, topologies and masks as users have them."""
