# The settings of the shipped weights. Built-in rooms are plentiful, so the network is larger and less regularised.
width: 128
message_width: 64
dropout: 0.0
weight_decay: 0.05
stretch: 0.04
variants: 1
pose_weight: 2.0
count_weight: 3.0
