"""GRAINS (Li et al. 2019): a recursive VAE over a tree of groups, walls and relative poses."""
