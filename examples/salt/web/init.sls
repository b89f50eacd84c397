{% from 'map.jinja' import root, shop %}
{% set release = root ~ '/srv/shop/releases/' ~ shop.release %}

shop-release:
  file.recurse:
    - name: {{ release }}
    - source: salt://web/files/site

shop-config:
  file.managed:
    - name: {{ root }}/etc/shop/shop.conf
    - source: salt://web/files/shop.conf.j2
    - template: jinja
    - mode: '0600'
    - makedirs: True

shop-current:
  file.symlink:
    - name: {{ root }}/srv/shop/current
    - target: {{ release }}
    - require:
      - file: shop-release

# On a real host this would be a service.running that watches the two, and an undo would reload it again.
shop-reload:
  cmd.run:
    - name: sleep 1 && echo reloaded {{ shop.release }}
    - undo: False
    - onchanges:
      - file: shop-config
      - file: shop-current
