import { loadMinionConfig } from '@saltern/config';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { Journal } from '../jobs/journal.ts';
import { remoteUpstream } from './upstream.ts';

test("a master's job asks for its own commits, and one that the minion began for none", async () => {
  const root = scratchFolder();
  const config = await loadMinionConfig({ configDir: root, overrides: { id: 'web1', root_dir: root } });
  const [sent, own] = ['20260105120000000000', '20260105120000000999'];
  new Journal(config.settings).recordOwn({ jid: own, call: { fun: 'state.apply', args: [], kwargs: new Map() } });
  const request = vi.fn(async () => ({ names: [] }));
  for (const jid of [sent, own])
    await remoteUpstream({ config, link: { request }, syncGrains: async () => {}, jid })
      .openFiles()
      .environments();
  expect(request.mock.calls).toEqual([
    ['environments', { jid: sent }],
    ['environments', { jid: undefined }],
  ]);
});
