import { type Context, type RunningState, readTextFile } from '@saltern/kit';
import { isMapping, str, UserError } from '@saltern/values';
import { settingStores } from './engine.ts';

export type Login = Readonly<{ username: string; password: string; serveraddress: string }>;

const HUB = 'https://index.docker.io/v1/';

function serverOf(address: string): string {
  const host = address.replace(/^https?:\/\//, '').replace(/\/.*/, '');
  return /^(hub|((index|registry-1)\.)?docker\.io)$/.test(host) ? HUB : host;
}

/** The first part of a name is a registry only if it looks like a host. */
export const registryOf = (image: string): string =>
  serverOf(/^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? 'hub');

/** Those under `docker-registries` and any key that ends in `-docker-registries`, by the name that they have there. */
export async function configuredLogins(
  context: Context & { readonly state?: RunningState },
): Promise<Map<string, Login>> {
  const logins = new Map<string, Login>();
  for (const [key, registries] of (await settingStores(context)).reverse().flatMap((store) => [...store])) {
    if (!/(^|-)docker-registries$/.test(str(key)) || !isMapping(registries)) continue;
    for (const [address, entry] of registries) {
      if (!isMapping(entry) || !entry.has('username') || !entry.has('password'))
        throw new UserError(`The registry ${str(address)} under ${str(key)} needs a username and a password`);
      // Only a state opens sealed values.
      const field = async (name: string) =>
        context.state?.unseal(str(entry.get(name) ?? '')) ?? str(entry.get(name) ?? '');
      const serveraddress = serverOf(str(address));
      logins.set(str(address), { username: await field('username'), password: await field('password'), serveraddress });
    }
  }
  return logins;
}

/** The file in which `docker login` keeps logins. */
export function readClientConfig({ host }: Context): {
  path: string;
  config: { auths?: Record<string, { auth?: string }> };
} {
  const path = `${host.process.env.DOCKER_CONFIG || `${host.process.home()}/.docker`}/config.json`;
  const { body } = readTextFile(host.files, path);
  try {
    return { path, config: JSON.parse(body.trim() || '{}') };
  } catch {
    throw new UserError(`${path} is not JSON`);
  }
}

/** By server. */
export async function allLogins(context: Context): Promise<Record<string, Login>> {
  const stored = Object.entries(readClientConfig(context).config.auths ?? {}).flatMap(([address, { auth }]) => {
    const [username = '', ...rest] = Buffer.from(auth ?? '', 'base64')
      .toString()
      .split(':');
    return auth ? { username, password: rest.join(':'), serveraddress: serverOf(address) } : [];
  });
  return Object.fromEntries(
    [...stored, ...(await configuredLogins(context)).values()].map((one) => [one.serveraddress, one]),
  );
}

/** The engine reads base64 with the URL's alphabet, and with padding. */
export const asHeader = (value: object): string =>
  Buffer.from(JSON.stringify(value)).toString('base64').replaceAll('+', '-').replaceAll('/', '_');
