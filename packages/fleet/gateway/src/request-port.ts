import { fields, MAX_MESSAGE_BYTES, value } from '@saltern/bus';
import { type Loose, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import type { AdmittedMinions } from './admitted-minions.ts';
import type { Commands, Request } from './commands/define.ts';
import { algorithms, binary, optionalText } from './fields.ts';
import { Pace } from './pace.ts';
import type { GatewayParts } from './parts.ts';
import { checkRequest } from './protocol.ts';
import type { SaltMinion } from './salt-minion.ts';
import { TELLING_BYTES } from './wire/aes-key.ts';
import { decode, encode } from './wire/msgpack.ts';
import type { Client } from './wire/port.ts';
import { ZmtpConnection } from './wire/zmtp.ts';

const MAX_ENVELOPE_VALUES = 200;
const MAX_INCOMING_BYTES = 2 * MAX_MESSAGE_BYTES;
const MAX_OPEN_REQUESTS = 4;
const SEARCHES_A_SECOND = 50;
const LONGEST_WAIT_MS = 5000;

/** At an answer that it cannot open, a minion signs in anew and tries once more; after that, its call fails. */
const UNREADABLE = 'bad load';

/** What stands before the encrypted part of a large message. */
const LARGE_LOAD = /\xa4load(?:[\xda\xc5].{2}|[\xdb\xc6].{4})/s;

const envelope = fields({
  enc: z.enum(['clear', 'aes']),
  load: value,
  version: z.int().default(0),
  id: optionalText,
  ...algorithms,
});

interface RequestPortParts extends GatewayParts {
  readonly admitted: AdmittedMinions;
  readonly commands: Commands;
  signIn(load: Value, version: number, address: string): Promise<Loose>;
}

/** Serves `ret_port`. A minion makes a new connection for nearly every request, so each message stands alone. */
export function requestPort(parts: RequestPortParts): (client: Client) => void {
  const { admitted, commands, config, faultLog, signIn, log } = parts;
  const searches = new Pace(SEARCHES_A_SECOND, LONGEST_WAIT_MS);
  const unproved = { bytes: 0 };
  const senderAmong = (minions: SaltMinion[], sealed: Buffer): SaltMinion | undefined =>
    minions.findLast((minion) => minion.keyThatFits(sealed));

  /** Version 3 names its sender. */
  async function senderOf(sealed: Buffer, id: string | undefined, address: string): Promise<SaltMinion | undefined> {
    if (id !== undefined) return admitted.named(id);
    const near = senderAmong(admitted.at(address), sealed);
    return near ?? ((await searches.turn(address)) ? senderAmong(admitted.all(), sealed) : undefined);
  }

  async function perform(cmd: string, load: Value, request: Request): Promise<Loose> {
    const { minion, key, nonce } = request;
    log.trace(`Salt request '${cmd}' from ${minion.id}`);
    const command = Object.hasOwn(commands, cmd) ? commands[cmd] : undefined;
    if (command) return command(load, request);
    faultLog.say(minion.id, `${minion.id} asked for '${cmd}', which the Salt gateway does not serve`);
    return key.seal(false, nonce);
  }

  /** Nothing, for no answer at all. */
  async function answer(message: Buffer, { address, trust }: Client): Promise<Loose | undefined> {
    let source = address;
    try {
      const { enc, load, version, id, enc_algo, sig_algo } = envelope.parse(decode(message, MAX_ENVELOPE_VALUES));
      if (enc === 'clear') return await signIn(load, version, address);
      if (version >= 3 && id === undefined) throw new UserError('it names no minion');
      const sealed = binary.parse(load);
      const minion = await senderOf(sealed, id, address);
      const key = minion?.keyThatFits(sealed);
      if (!minion || !key)
        throw new UserError(`it is under no current key of ${id === undefined ? 'an accepted minion' : `'${id}'`}`);
      const isUnderSessionKey = key === minion.sessionKey;
      const opened = minion.open(sealed);
      if (opened === undefined) {
        faultLog.dropped(address, new UserError(`it repeats a message of ${minion.id}`));
        return undefined;
      }
      source = minion.id;
      const { cmd, nonce } = checkRequest(minion, { version, isUnderSessionKey, load: opened }, config.settings);
      trust(minion.id);
      admitted.noteAddress(minion, address, 'proved');
      const reply = await perform(cmd, opened, { minion, key, nonce, enc_algo, sig_algo });
      // Its key may have been deleted meanwhile.
      return admitted.has(minion) ? reply : UNREADABLE;
    } catch (error) {
      faultLog.dropped(source, error);
      return UNREADABLE;
    }
  }

  function admit(size: number, head: Buffer, address: string): (() => void) | undefined {
    const found = LARGE_LOAD.exec(head.toString('latin1'));
    const start = found ? found.index + found[0].length : head.length;
    const minion = senderAmong(admitted.at(address), head.subarray(start, start + TELLING_BYTES));
    // A beginning can be forged, so only an address that a whole request has come from draws on the minion's own room.
    const incoming = minion && admitted.hasProvedAt(minion, address) ? minion.incoming : unproved;
    if (minion && size <= MAX_MESSAGE_BYTES && incoming.bytes + size <= MAX_INCOMING_BYTES) {
      incoming.bytes += size;
      return () => {
        incoming.bytes -= size;
      };
    }
    const limit = minion
      ? `${MAX_MESSAGE_BYTES / 2 ** 20} MiB, and twice that at once`
      : '64 KiB without a current key';
    faultLog.dropped(address, new UserError(`it has ${size} bytes, and the limit is ${limit}`));
    return undefined;
  }

  return (client) => {
    let open = 0;
    const connection = new ZmtpConnection(client.socket, 'ROUTER', {
      admit: (size, head) => admit(size, head, client.address),
      onFault: (error) => faultLog.dropped(client.address, error),
      onMessage(frames) {
        if (client.socket.writableNeedDrain) throw new UserError('its sender does not read its answers');
        if (++open > MAX_OPEN_REQUESTS) throw new UserError(`${MAX_OPEN_REQUESTS} others are unanswered`);
        const message = frames.pop() as Buffer;
        void Promise.resolve(message.length > 0 ? answer(message, client) : UNREADABLE).then((reply) => {
          open--;
          if (reply !== undefined) connection.send([...frames, encode(reply)]);
        });
      },
    });
  };
}
