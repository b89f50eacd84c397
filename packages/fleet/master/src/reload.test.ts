import { loadMasterConfig, loggerOf } from '@saltern/config';
import { expect, test } from 'vitest';
import { reload } from './reload.ts';

const configOf = (text) => loadMasterConfig({ configDir: '/nonexistent', readFile: () => Buffer.from(text) });

test('a reload names the node groups that are broken, and takes the others', async () => {
  const [config, warnings] = [configOf(''), []];
  const log = loggerOf((severity, line) => severity === 'warn' && warnings.push(line));
  const next = configOf("nodegroups: {web: 'web*', half: a and, round: N@round}");
  await reload({ config, log, audit: { note() {} }, reloads: [] }, next);
  expect(config.settings.nodegroups.get('web')).toBe('web*');
  expect(warnings).toEqual([
    expect.stringMatching(/^The node group 'half' cannot be used: .*a target is missing/),
    expect.stringMatching(/^The node group 'round' cannot be used: .*circle/),
  ]);
});
