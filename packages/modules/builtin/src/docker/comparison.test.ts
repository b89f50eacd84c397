import { parseArguments } from '@saltern/kit';
import { mapping } from '@saltern/values';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { ignoreRules } from './build-context.ts';
import { differences, RECORD_LABEL, recordOf } from './comparison.ts';
import { containerArgs, specificationOf } from './container-options.ts';
import { isCalled, pathOf } from './engine.ts';

const specified = (args) => specificationOf(parseArguments(z.object(containerArgs), Object.fromEntries(mapping(args))));

test.each([
  [{ publish: '[::1]:53:53/udp' }, { PortBindings: { '53/udp': [{ HostIp: '::1', HostPort: '53' }] } }],
  [
    { port_bindings: ['81-82:91-92'] },
    { PortBindings: { '91/tcp': [{ HostPort: '81' }], '92/tcp': [{ HostPort: '82' }] } },
  ],
  [{ binds: '/a:/b:ro,z,/c:/d' }, { Binds: ['/a:/b:ro,z', '/c:/d'] }],
  [
    { ulimits: 'nofile=1:2', memory: '1.5k' },
    { Ulimits: [{ Name: 'nofile', Soft: 1, Hard: 2 }], Memory: 1536 },
  ],
  [
    { restart_policy: false, links: 'db' },
    { RestartPolicy: { Name: 'no' }, Links: ['db:db'] },
  ],
  [{ binds: { '/a': { bind: '/b', ro: true }, '/c': { bind: '/d', mode: 'z' } } }, { Binds: ['/a:/b:ro', '/c:/d:z'] }],
  [{ mounts: [{ Target: '/b', read_only: true }] }, { Mounts: [{ Target: '/b', readonly: true }] }],
  [{ extra_hosts: ['db:fd00::1'] }, { ExtraHosts: ['db:fd00::1'] }],
])('%j is understood', (args, fields) => expect(specified(args).HostConfig).toMatchObject(fields));

test.each([
  { ports: '70000' },
  { env: 'A=1', environment: 'B=2' },
  { networks: [{ a: { ip: '1' } }] },
  { mem_limit: 'much' },
  { binds: { '/a': { bind: '/b', ro: true, mode: 'z' } } },
  { binds: { '/a': { bind: '/b', read_only: true } } },
])('%j is refused', (args) => expect(() => specified(args)).toThrow());

const IMAGE = { Cmd: ['serve'], Env: ['LANG=C'], Labels: { vendor: 'us' }, ExposedPorts: { '81/tcp': {} } };
const ARGS = { environment: { TOKEN: 'hunter2' }, binds: '/a:/b', cap_add: 'net_admin', port_bindings: '8080:80' };

describe.each(['Salt', 'Saltern'])('a container that %s made', (maker) => {
  const record = maker === 'Saltern' && { [RECORD_LABEL]: recordOf(specified(ARGS)) };
  const found = {
    Config: {
      ...IMAGE,
      Hostname: 'abc',
      Env: ['TOKEN=hunter2', 'LANG=C'],
      Labels: { ...IMAGE.Labels, ...record },
      ExposedPorts: { '80/tcp': {}, '81/tcp': {} },
      Volumes: { '/b': {} },
    },
    HostConfig: {
      Binds: ['/a:/b:rw'],
      CapAdd: ['CAP_NET_ADMIN'],
      PortBindings: { '80/tcp': [{ HostIp: '', HostPort: '8080' }] },
      NetworkMode: 'default',
      RestartPolicy: { Name: 'no', MaximumRetryCount: 0 },
      ShmSize: 67_108_864,
    },
  };
  const compare = (more) => differences(specified({ ...ARGS, ...more }), found, IMAGE);

  test.each([
    [{}, []],
    [{ privileged: false }, []],
    [{ environment: { TOKEN: 'other' } }, ['Env']],
    [{ environment: undefined, cap_add: undefined }, ['Env', 'CapAdd']],
    [{ command: 'work', binds: '/a:/b:ro' }, ['Cmd', 'Binds']],
    [{ shm_size: '1g', restart: 'always' }, ['RestartPolicy', 'ShmSize']],
  ])('differs from %j in %j', (more, fields) => {
    expect(Object.values(compare(more)).flatMap(Object.keys)).toEqual(fields);
    expect(JSON.stringify(compare(more))).not.toMatch(/hunter2|other/);
  });
});

test('a name is neither the start of an ID nor a path', () => {
  expect(isCalled({ Id: 'db12'.padEnd(64, '0'), Name: '/web' }, 'db')).toBe(false);
  expect(() => pathOf('images', 'a/../../containers/web')).toThrow('not a valid name');
});

test('.dockerignore decides as Docker does', () => {
  const { isIgnored } = ignoreRules(['# x', '/.git/', '*.md', '!README.md', '**/*.key', 'tmp[0-9]']);
  const paths = ['.git/config', 'a.md', 'README.md', 'docs/a.md', 'a.key', 'x/y/a.key', 'akey', 'tmp1/x'];
  expect(paths.filter(isIgnored)).toEqual(['.git/config', 'a.md', 'a.key', 'x/y/a.key', 'tmp1/x']);
});
