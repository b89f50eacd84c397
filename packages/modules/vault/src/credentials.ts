import { lookup, type Mapping, str, UserError } from '@saltern/values';
import { type Server, type Surroundings, vaultConfigOf } from './config.ts';
import { send, VaultError, type VaultRequest } from './request.ts';

export interface Token {
  readonly server: Server;
  readonly secret: string;
  usesLeft: number;
  readonly expiresMs: number;
}

/** For Vault, 0 is no limit. The token is given up well before its end, which ends those that were made with it. */
export const tokenOf = (server: Server, secret: string, uses: number, seconds: number): Token => ({
  server,
  secret,
  usesLeft: uses > 0 ? uses : Number.POSITIVE_INFINITY,
  expiresMs: seconds > 0 ? performance.now() + seconds * 750 : Number.POSITIVE_INFINITY,
});

export function authIn(answer: Mapping): { secret: string; uses: number; seconds: number } {
  const secret = lookup(answer, 'auth:client_token');
  if (!secret) throw new UserError('Vault gave no token');
  const numberAt = (name: string): number => Number(lookup(answer, `auth:${name}`) ?? 0);
  return { secret: str(secret), uses: numberAt('num_uses'), seconds: numberAt('lease_duration') };
}

/** Vault answers this without counting a use of the token. */
export const MOUNTS = 'sys/internal/ui/mounts';

/** Keeps a token while it lasts, and gets another when it is used up or turned down. */
export class Credentials {
  private token?: Token;

  forget(): void {
    this.token = undefined;
  }

  async ask(request: VaultRequest, obtain: () => Promise<Token>, around: Surroundings): Promise<Mapping> {
    const { token: kept } = this;
    const token = kept && kept.usesLeft > 0 && kept.expiresMs > performance.now() ? kept : await obtain();
    this.token = token;
    if (!request.path.startsWith(`${MOUNTS}/`)) token.usesLeft--;
    try {
      return await send(token.server, token.secret, request, around);
    } catch (error) {
      if (token !== kept || !(error instanceof VaultError) || error.status !== 403) throw error;
      // It may have been revoked.
      const fresh = await obtain();
      this.token = fresh;
      if (!request.path.startsWith(`${MOUNTS}/`)) fresh.usesLeft--;
      return send(fresh.server, fresh.secret, request, around);
    }
  }
}

/** For the whole process, by server and login, so that a master does not log in again for each minion. */
const own = new Map<string, Credentials>();

/** Asks with the credentials of this machine's own config. */
export function askAsSelf(request: VaultRequest, around: Surroundings): Promise<Mapping> {
  const config = vaultConfigOf(around);
  const [server, login] = [config.server(), config.login()];
  if (typeof login === 'string') return send(server, login.trim(), request, around);
  const { mount, ...body } = login;
  const logIn = async (): Promise<Token> => {
    const answer = await send(server, undefined, { method: 'POST', path: `auth/${mount}/login`, body }, around);
    const { secret, uses, seconds } = authIn(answer);
    return tokenOf(server, secret, uses, seconds);
  };
  const key = JSON.stringify([server, login]);
  if (!own.has(key)) own.set(key, new Credentials());
  return (own.get(key) as Credentials).ask(request, logIn, around);
}
