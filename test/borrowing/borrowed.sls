augeas:
  augeas.change:
    - context: /files/etc/hosts
    - changes:
      - set 1/canonical lantern

hg:
  hg.latest:
    - name: /srv/repo
    - target: /srv/clone

ldap:
  ldap.managed:
    - connect_spec:
        url: ldap://127.0.0.1
        bind: {method: simple, dn: 'cn=admin,o=shop', password: secret}
    - entries:
      - o=shop:
        - add: {objectClass: [organization], o: [shop]}

rsync:
  rsync.synchronized:
    - name: /srv/copy
    - source: /srv/files/
    - prepare: True

pecl:
  pecl.removed:
    - name: lantern
