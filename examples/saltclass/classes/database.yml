pillars:
  db:
    user: shop
    # Sealed anew for each minion that has this class. Pillar, returns and logs hold only the token.
    password: {{ 'example-only-7431' | seal }}
