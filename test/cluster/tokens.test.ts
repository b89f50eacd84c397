/** @module-tag postgres */
import { join } from 'node:path';
import { MasterSocket } from '@saltern/client';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { sharedPostgres } from '../support/postgres.ts';
import { scratchCluster } from './scratch-cluster.ts';

const server = sharedPostgres();

test('a token that is revoked on one master ends what it has under way on another', async () => {
  const settings = { sharedsecret: 'pw', external_auth: { sharedsecret: { kim: ['@runner'] } } };
  const { a, b } = await scratchCluster(await server(), settings);
  const { id, token } = await a.runner('tokens.create', 'ci', 'owner=sharedsecret/kim');
  const master = new MasterSocket(join(b.masterDir, 'var/run/salt/master'), { credentials: { kind: 'token', token } });
  const events = master.stream('events', { tags: ['salt/run/*/new'], greet: true });
  await events.next();
  // Unlike a stream of events, this does not look at its token again by itself.
  const waiting = master.ask('runner', { fun: 'test.sleep', args: [600], kwargs: mapping({}), user: '' });
  const ended = expect(waiting).rejects.toThrow('Authentication error');
  await events.next();
  await events.return(undefined);
  await a.runner('tokens.revoke', id);
  await ended;
});
