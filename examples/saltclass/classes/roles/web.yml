classes: [database]
pillars:
  shop:
    workers: 4
    database: postgres://${db:user}:${db:password}@${db:host}/shop
