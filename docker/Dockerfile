# docker build --file docker/Dockerfile --build-arg DEVICE=cpu  --tag gdllm:cpu  .
# docker build --file docker/Dockerfile --build-arg DEVICE=cuda --tag gdllm:cuda .
#
# PyTorch's wheels bring the CUDA libraries, so both images have the same base.
FROM python:3.11.16-slim-bookworm
ARG DEVICE=cpu

# Some of PyTorch's CUDA operators are Triton kernels, whose launchers are compiled on first use.
RUN if [ "$DEVICE" = cuda ]; then \
        apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev && rm -r /var/lib/apt/lists; \
    fi
RUN useradd --uid 10001 --user-group --create-home gdllm && install -d -o gdllm -g gdllm /cache

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /source
COPY docker/torch-$DEVICE.txt docker/
RUN pip install --no-deps --requirement docker/torch-$DEVICE.txt
COPY docker/requirements.txt docker/
RUN pip install --no-deps --requirement docker/requirements.txt
COPY . .
RUN pip install --no-deps --no-build-isolation . && pip check

ENV HF_HOME=/cache GDLLM_CORPORA=/data PYTHONUNBUFFERED=1
# Where some clusters, such as GKE, mount the GPU driver.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# The servers and workers do not import GDLLM, which is what turns telemetry off elsewhere.
ENV DO_NOT_TRACK=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_SERVER_ANALYTICS_ENABLED=false

USER 10001:10001
WORKDIR /home/gdllm
VOLUME /cache
CMD ["gdllm", "--help"]
