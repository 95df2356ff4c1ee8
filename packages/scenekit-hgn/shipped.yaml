# The settings of the shipped weights. Built-in rooms are plentiful, so the network is less regularised.
dropout: 0.0
weight_decay: 0.05
stretch: 0.04
variants: 4
pose_weight: 2.0
count_weight: 3.0
