name: Containers

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compose:
    name: The sample through Compose
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      COMPOSE_FILE: infra/compose.yaml
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make stack
      - name: Run the sample
        run: >
          docker compose exec -T orchestrator-worker
          prefect deployment run gdllm/full --param overrides=finetune.epochs=1 --watch
      - name: Fetch the champion
        run: >
          docker compose exec -T orchestrator-worker
          mlflow artifacts download --artifact-uri models:/gdllm-sample@champion --dst-path champion
      - if: failure()
        run: docker compose logs

  cuda:
    name: The CUDA image
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Make room for the CUDA libraries
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: make image-cuda
      - name: Import the training code, on a CUDA build of PyTorch
        run: docker run --rm gdllm:cuda python -c 'import gdllm_core.language.training, torch; assert torch.version.cuda'
