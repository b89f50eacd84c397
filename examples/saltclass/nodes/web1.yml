classes: [site.oslo, roles.web]
pillars:
  shop:
    workers: 8
