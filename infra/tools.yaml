# The programs that `make test-slow` runs. PostgreSQL and SeaweedFS have the versions of their images.
channels: [conda-forge]
dependencies:
  - actionlint=1.7.12
  - bubblewrap=0.11.1
  - docker-compose=5.5.1
  - etcd=3.4.16
  - kubernetes-client=1.34.3
  - kubernetes-server=1.34.3
  - postgresql=18.6
  - seaweedfs=4.18
  - shellcheck=0.11.0
  - uv=0.12.21
