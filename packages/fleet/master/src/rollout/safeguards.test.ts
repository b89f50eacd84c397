import { parseCall } from '@saltern/jobs';
import { toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { callFor, safeguardsOf } from './safeguards.ts';

const of = (line, options) => safeguardsOf({ calls: [parseCall(line)], ...options });

test.each([
  ['lb* haproxy.disable_server {id} web', '123', [['123', 'web'], {}]],
  [
    'lb* http.query url=http://lb/{id} data=\'{"host": "{id}"}\'',
    'a.b',
    [[], { url: 'http://lb/a.b', data: new Map([['host', 'a.b']]), status: true }],
  ],
  ['lb* file.append /log {id}', 'runas=root', [['/log', 'runas=root'], {}]],
  ['lb* file.append /log "out {id}"', "a';$&", [['/log', "out a';$&"], {}]],
])('%s for %s', (drain, minion, [args, kwargs]) => {
  const call = callFor(of('state.apply', { drain }).drain, minion);
  expect(toPlain([call.args, call.kwargs])).toEqual([args, toPlain(new Map(Object.entries(kwargs)))]);
});

test.each(['a;reboot', '$(id)', '-rf', "a'b"])('the id %s reaches no command', (minion) => {
  const { drain } = of('state.apply', { drain: 'lb* cmd.run "drain {id}"' });
  expect(() => callFor(drain, minion)).toThrow('could take it for code');
});

test.each([
  ['cmd.run true', { undoOnFailure: true }, 'needs one run of states'],
  ['state.show_top', { undoIfCutOffSeconds: 5 }, 'needs one run of states'],
  ['state.apply', { undoIfCutOffSeconds: 0 }, 'at least one second'],
  ['state.apply', { drain: 'lb*' }, 'takes a target, a function'],
  ['state.apply test=True', { restore: 'cmd.run true' }, 'takes a target, a function'],
  ['state.apply', { drain: 'lb-{id} test.ping' }, 'only in an argument'],
  ['state.apply', { drain: 'lb* cmd.run_bg x' }, 'cannot run in the background'],
])('%s with %j is refused', (line, options, cause) => expect(() => of(line, options)).toThrow(cause));

test('only a preview of states goes without them', () => {
  const options = { drain: 'lb* test.ping' };
  expect(of('state.apply test=True', { ...options, undoOnFailure: true })).toEqual({});
  expect(of('cmd.run x test=True', options).drain).toBeDefined();
});
