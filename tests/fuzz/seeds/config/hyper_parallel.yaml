model:
  name: deepseek
  config_overrides: {num_hidden_layers: 7, hidden_size: 64, mtp_depth: 1, offset: [-1, 1], full_rec: [2, 0]}
train:
  micro_batch_num: 4
  accelerator: {dp_shard: 2, dp_replicate: 3, pipeline_parallel_degree: 2}
