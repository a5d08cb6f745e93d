COMPOSE := docker compose --file infra/compose.yaml
TOOLS := .venv/tools

.PHONY: images image-cpu image-cuda lock stack stack-down cluster test-slow

images: image-cpu image-cuda

image-cpu image-cuda: image-%:
	docker build --file docker/Dockerfile --build-arg DEVICE=$* --tag gdllm:$* .

lock:
	docker/lock.sh

# Written once: the databases keep the passwords that they were created with.
infra/.env:
	umask 077 && infra/passwords.sh >$@.new
	echo "GDLLM_GPUS=$$(nvidia-smi -L >/dev/null 2>&1 && echo 1 || echo 0)" >>$@.new
	echo "DOCKER_GID=$$(getent group docker | cut -d: -f3)" >>$@.new
	mv $@.new $@

stack: infra/.env image-cpu
	$(COMPOSE) config | grep -q -e --job=gpus=0 || $(MAKE) image-cuda
	$(COMPOSE) up --detach --wait

stack-down:
	$(COMPOSE) down

# The passwords go straight into the cluster, which holds the only copy.
cluster:
	kubectl apply --kustomize infra
	test -n "$$(kubectl --namespace gdllm get secret gdllm --ignore-not-found --output name)" || { \
		passwords=$$(infra/passwords.sh) && \
		echo "$$passwords" | kubectl --namespace gdllm create secret generic gdllm --from-env-file /dev/stdin; }

$(TOOLS)/installed: infra/tools.yaml
	micromamba create --yes --quiet --prefix $(abspath $(TOOLS)) --file $<
	touch $@

test-slow: install $(TOOLS)/installed
	$(BIN)/pytest -m slow
