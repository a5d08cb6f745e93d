#!/bin/sh
# Pins every package of the images. It keeps the pins that still fit, unless given uv's --upgrade.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
pins=$scratch/pins.txt

cat docker/torch-cuda.txt docker/requirements.txt >"$pins"
uv pip compile docker/requirements.in --constraints constraints.txt --output-file "$pins" \
    --python-version 3.11 --python-platform x86_64-manylinux_2_28 --only-binary :all: --no-binary gdllm \
    --no-emit-package gdllm --no-annotate --no-header --quiet "$@"

of_torch='^(torch==|triton==|nvidia-|cuda-)'
grep -E "$of_torch" "$pins" >docker/torch-cuda.txt
grep -vE "$of_torch" "$pins" >docker/requirements.txt
printf '%s\n' '--index-url https://download.pytorch.org/whl/cpu' "$(grep '^torch==' "$pins")+cpu" >docker/torch-cpu.txt
