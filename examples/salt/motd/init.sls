{% from 'map.jinja' import root %}

motd:
  file.managed:
    - name: {{ root }}/etc/motd
    - makedirs: True
    - contents: |
        {{ grains.id }} ({{ grains.get('roles', []) | join(', ') }}) is managed by Saltern.
        Questions go to {{ pillar.contact }}.
