import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

test('a health check that hangs is killed, and its minion is unhealthy', async () => {
  const fleet = await scratchFleet({ minions: ['web'] });
  const hang = `cmd.run 'echo $$ >${fleet.root}/pid; exec sleep 600'`;
  const jid = await fleet.submit('-b', '1', '--health-check', hang, '--health-timeout', '1', 'web', 'test.ping');
  const pid = await eventually(() => fleet.lines('pid')[0]);
  await eventually(() => !existsSync(`/proc/${pid}`));
  expect((await fleet.runner('batch.status', jid)).minions).toEqual({ unhealthy: ['web'] });
});
