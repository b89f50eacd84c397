# A master with the example trees, and as many minions as you ask for:
#   docker compose up -d --scale minion=6
#   docker compose exec master salt '*' -b 2 state.apply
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

volumes:
  keys:
  data:
