a web server gets the shop:
  minion: web2
  system: [debian12, rocky9]
  grains: { roles: [web] }
  expect:
    top: [motd, web]
    states:
      shop-current:
        function: file.symlink
        arguments: { target: /srv/shop/releases/1.4.2 }
      shop-reload:
        requisites: { onchanges: [shop-config, shop-current] }
    no_states: [db-users]
    order: [shop-release, shop-current, shop-reload]
    files:
      /etc/shop/shop.conf:
        equals: |
          # Managed by Saltern: edits here are overwritten.
          listen = 8080
          workers = 4
          database = postgres://shop:<sealed>@db1.oslo.example.com/shop

a node's own pillar wins over its class:
  minion: web1
  grains: { roles: [web] }
  converge: false
  expect:
    pillar: { "shop:workers": 8 }

the port can be changed:
  minion: web2
  sls: web
  pillar: { shop: { port: 9090 } }
  expect:
    files:
      /etc/shop/shop.conf: { contains: listen = 9090 }

a database keeps its users to itself:
  minion: db1
  expect:
    states:
      db-users:
        arguments: { mode: "0600" }
    no_files: [/etc/shop/shop.conf]

a machine without a class gets no password:
  minion: guest
  grains: { roles: [web] }
  converge: false
  expect:
    no_pillar: [db]
