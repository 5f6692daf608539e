ENV_VARS: {PP: 2}
MODEL_ARGS:
  --num-layers: 4
  --hidden-size: 64
  --pipeline-model-parallel-size: ${PP}
  --num-experts: 4
  --moe-layer-freq: "[0]+[1]*3"
