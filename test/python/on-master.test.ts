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
