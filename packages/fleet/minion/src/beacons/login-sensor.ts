import { SocketAddress } from 'node:net';
import { endianness } from 'node:os';
import type { BeaconOptions } from '@saltern/schedule';
import { type Mapping, str, type Value } from '@saltern/values';
import { FileTail } from './file-tail.ts';
import type { Ask, Sensor } from './sensor.ts';

/** As in utmp(5). Where glibc keeps no 32-bit layout, the session and the time take 64 bits. */
const WORD = ['arm64', 's390x', 'loong64'].includes(process.arch) ? 8 : 4;
const RECORD_BYTES = WORD === 8 ? 400 : 384;

function addressOf(bytes: Buffer): string {
  if (bytes.subarray(4).every((byte) => byte === 0)) return bytes.some(Boolean) ? bytes.subarray(0, 4).join('.') : '';
  return new SocketAddress({ family: 'ipv6', address: bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:') }).address;
}

function parseRecord(record: Buffer) {
  const text = (at: number, length: number): string => record.toString('utf8', at, at + length).split('\0')[0] ?? '';
  const number = (at: number, length: number): number =>
    endianness() === 'LE'
      ? record.readUIntLE(at, Math.min(length, 6))
      : record.readUIntBE(at + Math.max(length - 6, 0), Math.min(length, 6));
  return {
    type: number(0, 2),
    PID: number(4, 4),
    line: text(8, 32),
    inittab: text(40, 4),
    user: text(44, 32),
    hostname: text(76, 256),
    exit_status: number(334, 2),
    session: number(336, WORD),
    time: number(336 + WORD, WORD),
    addr: addressOf(record.subarray(336 + 3 * WORD, 352 + 3 * WORD)),
  };
}

export function loginSensor(
  kind: 'wtmp' | 'btmp',
  { users, groups, usual, types }: BeaconOptions<'wtmp'>,
  ask: Ask,
  path = `/var/log/${kind}`,
): Sensor {
  const tail = new FileTail(path, ({ length }) => length - (length % RECORD_BYTES));
  /** A logout names only its terminal. */
  const usersByLine = new Map<string, string>();

  function withAction(record: ReturnType<typeof parseRecord>): typeof record & { action?: string } {
    if (kind === 'btmp' || (record.type !== types.login && record.type !== types.logout)) return record;
    if (record.type === types.login) {
      usersByLine.set(record.line, record.user);
      return { ...record, action: 'login' };
    }
    const user = usersByLine.get(record.line) ?? record.user;
    usersByLine.delete(record.line);
    return { ...record, user, action: 'logout' };
  }

  return {
    async look() {
      const bytes = tail.read();
      if (bytes.length === 0) return [];
      const watched = new Map(users);
      for (const [group, hours] of groups) {
        const members = ((await ask('group.info', group)) as Mapping).get('members') ?? [];
        for (const member of (members as Value[]).map(str)) if (!watched.has(member)) watched.set(member, hours);
      }
      return Array.from({ length: bytes.length / RECORD_BYTES }, (_, index) => bytes.subarray(index * RECORD_BYTES))
        .map((record) => withAction(parseRecord(record)))
        .filter(({ user }) => (users.size + groups.size === 0 ? usual : watched.get(user))?.(Date.now()))
        .map((data) => ({ data }));
    },
    close: () => tail.close(),
  };
}
