import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../../test/support/scratch-minion.ts';

test('mappings and numbers reach the template as they are, and each once', async () => {
  const { root, call } = await scratchMinion({
    'salt/ports.j2': '{{ accumulator.ports[0].http + 1 }} {{ accumulator.ports }}',
    'salt/web.sls': [
      '{% for text in [{"http": 80}, [{"http": 80}, 443, "443"]] %}',
      'part{{ loop.index }}:',
      '  file.accumulated: [name: ports, filename: {{ pillar.path }}, text: {{ text | json }}, require_in: [file: conf]]',
      '{% endfor %}',
      'conf:',
      '  file.managed: [name: {{ pillar.path }}, source: "salt://ports.j2", template: jinja]',
    ].join('\n'),
  });
  const path = join(root, 'ports');
  await call('state.apply', 'web', keywords({ pillar: { path } }));
  expect(readFileSync(path, 'utf8')).toBe("81 [{'http': 80}, 443, '443']");
});
