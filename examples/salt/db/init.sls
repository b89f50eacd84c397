{% from 'map.jinja' import root %}

db-users:
  file.managed:
    - name: {{ root }}/etc/db/users
    - mode: '0600'
    - makedirs: True
    - contents: "{{ pillar.db.user }}:{{ pillar.db.password }}"
