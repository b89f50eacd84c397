# A master with the example trees, and as many minions as you ask for:
#   docker compose up -d --scale minion=6
#   docker compose exec master salt '*' -b 2 state.apply
#
# The profile `cluster` has a second fleet: two masters on one PostgreSQL, and minions that know both.
#   docker compose --profile cluster up -d cluster-minion
#   docker compose stop master-a; docker compose exec master-b salt '*' test.ping
x-cluster-master: &cluster-master
  profiles: [cluster]
  build: .
  command: [salt-master]
  init: true
  restart: unless-stopped
  configs:
    - { source: master, target: /etc/salt/master }
    - { source: store, target: /etc/salt/master.d/store.conf }
  environment:
    PGPASSWORD: &password ${SALTERN_STORE_PASSWORD:-only-for-trying}
  volumes:
    # Both masters need the same two keys, which are not in the store.
    - cluster-keys:/etc/salt/pki
    - ./examples/salt:/srv/salt:ro
    - ./examples/pillar:/srv/pillar:ro
    - ./examples/saltclass:/srv/saltclass:ro
  networks: [cluster, store]
  depends_on:
    postgres: { condition: service_healthy }

services:
  master:
    build: .
    command: [salt-master]
    init: true
    restart: unless-stopped
    configs: [{ source: master, target: /etc/salt/master }]
    volumes:
      - ./examples/salt:/srv/salt:ro
      - ./examples/pillar:/srv/pillar:ro
      - ./examples/saltclass:/srv/saltclass:ro
      - keys:/etc/salt/pki
      - data:/var/lib/saltern

  minion:
    build: .
    command: [salt-minion]
    init: true
    restart: unless-stopped
    configs: [{ source: minion, target: /etc/salt/minion }]
    depends_on: [master]
    deploy: { replicas: 3 }

  postgres:
    profiles: [cluster]
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: saltern
      POSTGRES_PASSWORD: *password
    volumes: [store:/var/lib/postgresql/data]
    networks: [store]
    healthcheck:
      # By TCP, since the server that the image first starts to set itself up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=saltern]
      interval: 2s
      retries: 60

  master-a: *cluster-master
  master-b: *cluster-master

  cluster-minion:
    profiles: [cluster]
    build: .
    command: [salt-minion]
    init: true
    restart: unless-stopped
    configs: [{ source: cluster-minion, target: /etc/salt/minion }]
    networks: [cluster]
    depends_on: [master-a, master-b]
    deploy: { replicas: 4 }

networks:
  cluster:
  # Minions cannot reach the database.
  store: { internal: true }

configs:
  master:
    content: |
      # Safe only because no port is published: just this project's containers reach the master.
      auto_accept: true
      log_level: info
      ext_pillar: [{saltclass: [{path: /srv/saltclass}]}]
      master_tops: {saltclass: {path: /srv/saltclass}}
  minion:
    content: |
      master: master
      grains: {roles: [web]}
  store:
    content: |
      store: postgres://saltern@postgres/saltern
  cluster-minion:
    content: |
      master: [master-a, master-b]
      grains: {roles: [web]}

volumes:
  keys:
  cluster-keys:
  data:
  store:
