import { minionSchema } from '@saltern/config';
import { expect, test } from 'vitest';
import { isHostFree } from './host-free.ts';

const judge = (source: string): boolean => isHostFree(source, 'top.sls', minionSchema.parse({}));

test.each([
  "base: {'*': [common]}",
  "#!jinja|yaml\n{% set role = salt['grains.get']('role', 'none') | lower %}{{ saltenv }}: {'*': [{{ role }}]}",
  "{% for role in pillar.get('roles', []) if role is defined %}{{ loop.index }}{{ grains.id.split('.')[0] }}{% endfor %}",
  "{% import_yaml 'roles.yaml' as roles %}{{ roles | json }}",
])('the master may render %j', (source) => expect(judge(source)).toBe(true));

test.each([
  "{{ '/etc/a' | is_text_file }}",
  "{% if false %}{{ '/etc/a' | file_hashsum }}{% endif %}",
  "{{ ['/etc/a'] | map('is_empty') | list }}",
  '{% filter list_files %}/etc{% endfilter %}',
  '{% set a | list_files %}/etc{% endset %}',
  "{{ grains.get('a', 'db' | dns_check) }}",
  '{{ None | strftime }}',
  '{{ opts.id }}',
  '{% set opts = opts %}{{ opts }}',
  '{{ show_full_context() }}',
  "{% set _ = grains.update({'a': 1}) %}",
  '#!py\ndef run(): return {}',
  '#!yaml|gpg\nbase: {}',
  '#!jinja|jinja|yaml\n',
  '#jinja2: {"variable_start_string": "<<", "variable_end_string": ">>"}\n<< \'/\' | list_files >>',
  '{% if %}',
])('only the minion may render %j', (source) => expect(judge(source)).toBe(false));
