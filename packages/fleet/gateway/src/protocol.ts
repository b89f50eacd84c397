import { fields } from '@saltern/bus';
import type { MasterConfig } from '@saltern/config';
import { type Mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import { binary, nonce, optionalText } from './fields.ts';
import type { SaltMinion } from './salt-minion.ts';

type Settings = MasterConfig['settings'];

/** Version 2 brought the nonce, without which an answer can be replayed. */
const OLDEST_VERSION = 2;

/** For a sign-in as for any other request. `minion` is the one that it is from or about, if that is in. */
export function checkVersion(version: number, id: string, minion: SaltMinion | undefined, settings: Settings): void {
  const speaks = `'${id}' speaks version ${version} of Salt's protocol`;
  if (version < OLDEST_VERSION) throw new UserError(`${speaks}, and the gateway needs ${OLDEST_VERSION} or later`);
  if (version < settings.minimum_auth_version)
    throw new UserError(`${speaks}, and 'minimum_auth_version' is ${settings.minimum_auth_version}`);
  if (version < 3 && minion?.speaksVersion3)
    throw new UserError(`${speaks}, but has spoken 3. If its Salt was downgraded, restart the master`);
}

const common = { cmd: z.string().max(100), nonce };
const version2 = fields({ ...common, id: optionalText, tok: binary.nullish() });
const version3 = fields({ ...common, id: z.string().min(1), tok: binary, ts: z.int() });

interface OpenedRequest {
  readonly version: number;
  readonly isUnderSessionKey: boolean;
  readonly load: Mapping;
}

/** Makes the checks of Salt's master, and gives what every request says. */
export function checkRequest(
  minion: SaltMinion,
  { version, isUnderSessionKey, load }: OpenedRequest,
  settings: Settings,
): { cmd: string; nonce: string } {
  checkVersion(version, minion.id, minion, settings);
  // The version stands in clear. Since each has its own key, changing it on the way skips no check.
  if (isUnderSessionKey !== version >= 3) throw new UserError(`it is not under the key for version ${version}`);
  const { cmd, nonce, id, tok, ...rest } = (version >= 3 ? version3 : version2).parse(load);
  if (id !== undefined && id !== minion.id) throw new UserError(`it speaks for another minion, '${id}'`);
  if (tok && !minion.hasSigned(tok)) throw new UserError("its token is not signed by the minion's key");
  if ('ts' in rest) {
    const [age, ttl] = [Date.now() / 1000 - Number(rest.ts), settings.request_server_ttl];
    if (ttl > 0 && age > ttl)
      throw new UserError(`it is ${Math.ceil(age)} seconds old by the minion's clock; 'request_server_ttl' is ${ttl}`);
    minion.speaksVersion3 = true;
  }
  return { cmd, nonce };
}
