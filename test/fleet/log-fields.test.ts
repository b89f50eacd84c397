import { expect, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

test("the lines about a job name it and its minion in fields, in the master, the daemon and the job's process", async () => {
  const json = { log_format: 'json', log_level: 'info' };
  const fleet = await scratchFleet({ master: json, files: { 'salt/a.sls': "{% do salt.log.warning('said') %}" } });
  fleet.startMinion('web1', json);
  await fleet.untilUp('web1');
  const jid = await fleet.submit('-b1', '--health-check=test.false', '--health-timeout=1', 'web1', 'state.apply', 'a');
  for (const [daemon, words] of [
    ['web1', `Job ${jid} from`],
    ['web1', 'said'],
    ['master', 'did not pass the health check'],
  ]) {
    const line = await eventually(() =>
      fleet.daemons[daemon].seen.stderr.split('\n').find((one) => one.includes(words)),
    );
    expect(JSON.parse(line)).toMatchObject({ jid, minion: 'web1' });
  }
});
