pillars:
  db:
    host: db1.oslo.example.com
