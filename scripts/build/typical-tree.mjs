// The configs and trees that the warm-up runs. They use the commonest features, and touch nothing outside `root`.
import { randomUUID } from 'node:crypto';

/** Only this minion is let in. The master may be root's, and other users of the machine can reach its port. */
const ID = `warm-${randomUUID()}`;

const shared = (root, port) => `root_dir: ${root}
bus_port: ${port}
file_roots:
  base: [${root}/salt]
pillar_roots:
  base:
    - ${root}/pillar
ext_pillar:
  - saltclass:
    - path: ${root}/saltclass
`;

export const typicalTree = (root, port, apiPort) => ({
  minion: `id: ${ID}\nmaster: 127.0.0.1\nenable_fqdns_grains: false\n${shared(root, port)}`,
  master: `interface: 127.0.0.1\nautosign_file: autosign\n${shared(root, port)}`,
  'master.d/api.conf': `rest_cherrypy: {host: 127.0.0.1, port: ${apiPort}, disable_ssl: true}\nlog_level: error\n`,
  autosign: `${ID}\n`,
  [`saltclass/nodes/${ID}.yml`]: 'environment: base\npillars: {domain: example.com}\nclasses:\n  - roles\n',
  'saltclass/classes/roles/init.yml': 'classes:\n  - roles.web\n',
  'saltclass/classes/roles/web.yml': `# A role.
states: [app]
pillars:
  url: https://\${domain}/{{ 2 * 3 + 1 }}
  ports: [{% for n in range(2) %}{{ 80 + n }}, {% endfor %}443]
`,
  'pillar/top.sls': "base:\n  '*':\n    - app\n",
  'pillar/app.sls': 'app:\n  port: 80\n  users: [ann, bob]\n  host: "{{ grains.id }}"\n',
  'salt/top.sls': "base:\n  'G@kernel:* and w*':\n    - app\n",
  'salt/map.jinja':
    "{% set app = salt['grains.filter_by']({'default': {'port': 1}}, merge=salt['pillar.get']('app', {})) %}",
  'salt/loops.j2': `{% set ports = range(60) | list %}{% set ns = namespace(all=[]) %}
{% for a in ports %}{% for b in ports %}{% if a == b + 1 %}{% do ns.all.append(a) %}{% elif not a and b < 3 %}{{ a }}{% elif b == 0 %}{% set ns.last = a %}{% endif %}{% endfor %}{% endfor %}
{{ ns.all[1:] | map('string') | join(',') if ns.all else '' }}
`,
  'salt/app.conf': "port = {{ port | int }}\n{% if port > 1 %}host = {{ grains['id'] | upper }}{% endif %}\n",
  'salt/app.sls': `{% from 'map.jinja' import app with context %}
${root}/out:
  file.directory:
    - mode: 0755
{% set home = '${root}/out' %}
{% macro owner(name, quiet=true) %}{{ name | default('none') | lower }}{% endmacro %}
{% for key, value in pillar.app.items() if key in ['port', 'host'] and value is defined %}
{{ home }}/{{ owner(key) }}:
  file.managed:
    - source: salt://top.sls
    - makedirs: true
    - mode: '0644'
    - require_in: [{test: quiet}]
{% endfor %}
{% for user in app.get('users', []) | sort %}
conf-{{ loop.index }}:
  file.managed:
    - name: ${root}/out/{{ user ~ '.conf' }}
    - source: salt://app.conf
    - template: jinja
    - context: {{ {'port': app.port} | json }}
    - require:
      - file: ${root}/out
note-{{ user }}:
  file.managed:
    - name: ${root}/out/{{ user }}
    - contents: |
        {{ user }}
done-{{ user }}:
  test.succeed_without_changes:
    - onchanges:
      - file: note-{{ user }}
{% endfor %}
${root}/out/current:
  file.symlink:
    - target: ${root}/out/ann
quiet: test.nop
never:
  cmd.run:
    - name: 'true'
    - onchanges: [quiet]
once:
  cmd.run:
    - name: echo done >done
    - cwd: ${root}
    - unless: test -e done
`,
});
