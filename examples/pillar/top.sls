base:
  '*':
    - site
  # Grains are the minion's own word, so nothing secret is granted this way: the password comes by class.
  'roles:web':
    - match: grain
    - shop
