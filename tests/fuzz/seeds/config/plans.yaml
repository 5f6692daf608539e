flat: &flat
  offset: [-1, 1]
  recompute: [1, 0]
nested:
  <<: *flat
  offset: [[0, 0], [1, -1]]
  interleave_num: 2
