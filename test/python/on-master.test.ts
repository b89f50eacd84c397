/** @module-tag python3 */
import { expect, test } from 'vitest';
import { scratchFleet } from '../support/fleet.ts';

test("a module that pillar calls keeps nothing of one minion for the next one's", async () => {
  const fleet = await scratchFleet({
    files: {
      'salt/_modules/vault.py': 'OWNER = __grains__["id"]\n\ndef secret():\n    return "of " + OWNER\n',
      'pillar/top.sls': "base: {'*': [own]}",
      'pillar/own.sls': "secret: {{ salt['vault.secret']() }}",
    },
  });
  await fleet.runner('saltutil.sync_modules');
  for (const id of ['web1', 'db1'])
    expect(await fleet.runner('pillar.show_pillar', id)).toEqual({ secret: `of ${id}` });
});

test("Salt's clients take name=value among the arguments for a keyword", async () => {
  const fleet = await scratchFleet({
    minions: ['web1'],
    files: {
      'salt/_runners/own.py': `import salt.client, salt.runner
def both():
    words = ["007", "test=True"]
    on_minion = salt.client.LocalClient().cmd("web1", "test.arg", words)["web1"]
    return [on_minion, salt.runner.RunnerClient(__opts__).cmd("test.arg", words)]
`,
    },
  });
  await fleet.runner('saltutil.sync_runners');
  const called = { args: ['007'], kwargs: { test: true } };
  expect(await fleet.runner('own.both')).toMatchObject([called, called]);
});
