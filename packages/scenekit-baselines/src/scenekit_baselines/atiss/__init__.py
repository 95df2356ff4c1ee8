"""ATISS (Paschalidou et al. 2021): a transformer over the set of pieces so far gives the next one."""
