#!/bin/sh
# Does what PostgreSQL's image documents for an empty volume, and then serves on this container's address.
set -eu
export PGDATA=/var/lib/postgresql/data PGHOST=/tmp

echo "$POSTGRES_PASSWORD" | initdb --username=postgres --pwfile=/dev/stdin --auth-local=trust --no-sync \
    --auth-host=scram-sha-256 --encoding=UTF8
echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
pg_ctl start --wait --options="-c listen_addresses= -k /tmp"
for script in /docker-entrypoint-initdb.d/*.sql; do
    psql --username=postgres --set=ON_ERROR_STOP=1 --file="$script"
done
pg_ctl stop --wait
exec postgres -h "$ADDRESS" -k /tmp
