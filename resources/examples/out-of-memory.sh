#!/bin/bash
# A 70B model on 64 devices, whose first pipeline rank holds more activations than 80 GB can take.
export CUDA_DEVICE_MAX_CONNECTIONS=1
TP=4
PP=8

torchrun --nnodes 8 --nproc_per_node 8 pretrain_gpt.py \
    --num-layers 80 --hidden-size 8192 --ffn-hidden-size 28672 --swiglu \
    --num-attention-heads 64 --group-query-attention --num-query-groups 8 \
    --normalization RMSNorm --position-embedding-type rope --disable-bias-linear \
    --untie-embeddings-and-output-weights --attention-dropout 0 --hidden-dropout 0 \
    --tokenizer-type NullTokenizer --vocab-size 128256 \
    --seq-length 16384 --max-position-embeddings 16384 --micro-batch-size 1 --global-batch-size 128 \
    --tensor-model-parallel-size $TP --pipeline-model-parallel-size $PP --sequence-parallel \
    --bf16 --use-distributed-optimizer --overlap-grad-reduce
