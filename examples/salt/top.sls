# The classes in ../saltclass add to these, through master_tops.
base:
  '*':
    - motd
  'roles:web':
    - match: grain
    - web
