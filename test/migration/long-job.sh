# One job of a Salt minion makes more requests than an AES key serves, and so has its key replaced under it.
printf '%s\n' 'interface: 127.0.0.1' 'salt_gateway: true' 'auto_accept: true' >/etc/salt/master
configure old1
start_master
with_salt start_minion old1
up old1
echo 'n: 1' >/srv/salt/small
echo "{% for n in range(4200) if salt.cp.hash_file('salt://small') %}x{% endfor %}" >/srv/salt/many.jinja
expect 'every request is answered' 4200 \
  "$(ask old1 slsutil.renderer salt://many.jinja default_renderer=jinja | jq '.old1 | rtrimstr("\n") | length')"
up old1
