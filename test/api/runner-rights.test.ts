import { expect, test } from 'vitest';
import { PASSWORD, scratchApi } from '../support/api.ts';
import { listenTo } from '../support/events.ts';

test('survey and config.get give nobody what their other rights would not', async () => {
  const { fleet, runAs } = await scratchApi({
    minions: ['web1'],
    files: { 'pillar/top.sls': "base: {'*': [own]}", 'pillar/own.sls': 'key: hunter2' },
    users: { viewer: ['test.ping', '@survey', '@config', '@doc'] },
  });
  const events = await listenTo(fleet);
  const ask = (user, fun, ...arg) => runAs(user, { client: 'runner', fun, arg });
  const value = async (...asked) => (await ask(...asked)).body.return[0];

  expect(await value('viewer', 'survey.hash', '*', 'test.ping')).toEqual([{ pool: ['web1'], result: 'True' }]);
  expect((await ask('viewer', 'survey.diff', '*', 'pillar.items')).text).toContain('may not run pillar.items');
  expect((await ask('viewer', 'config.get', 'sharedsecret')).text).toContain('may not call');
  expect(await value('admin', 'config.get', 'sharedsecret')).toBe(PASSWORD);
  expect(await value('viewer', 'doc.runner')).toHaveProperty(['survey.hash'], expect.stringContaining('survey_sort'));

  await fleet.runner('test.arg', 'last');
  await events.until(/^salt\/run\/\d+\/ret$/, 3);
  expect(JSON.stringify(events.all)).not.toMatch(new RegExp(`hunter2|${PASSWORD}`));
});
