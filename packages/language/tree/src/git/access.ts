import { unescape as percentDecoded } from 'node:querystring';
import { urlWithoutLogin } from '@saltern/text';
import type { RemoteOptions } from './options.ts';

/** How a repository is fetched. */
export interface Access {
  /** Without credentials, and so fit for a command line and a log. */
  readonly url: string;
  readonly login?: { readonly user: string; readonly password: string };
  readonly key?: { readonly file: string; readonly passphrase?: string };
  readonly verifiesTls: boolean;
  readonly refspecs: readonly string[];
  readonly intervalSeconds: number;
}

export const ACCESS_OPTIONS = [
  'name',
  'update_interval',
  'refspecs',
  'ssl_verify',
  'user',
  'password',
  'insecure_auth',
  'privkey',
  'pubkey',
  'passphrase',
];

const HTTP_LOGIN = /^(https?:\/\/)([^:/]*)(?::([^/]*))?@/i;
const URL_FORM = /^((https?|git|ssh|git\+ssh|file):\/\/|\/|[\w.[][^/:]*:(?!:|\/\/))/i;
const REFSPEC = /^(\+?refs\/[^:\s]+:refs\/(remotes\/origin|tags)\/[^:\s]+|\^refs\/[^:\s]+)$/;

export function accessOf(written: string, options: RemoteOptions): Access {
  if (!URL_FORM.test(written) || /[\0\n]/.test(written)) {
    const hint = 'Give an https, http, ssh, git or file URL, user@host:path, or an absolute path.';
    throw options.fault('this is not the URL of a repository', hint);
  }
  const url = urlWithoutLogin(written);
  const isHttp = /^https?:/i.test(url);
  if (isHttp && !(URL.canParse(written) && URL.canParse(url))) {
    throw options.fault(
      'this URL cannot be read',
      'In a user name or password, write / as %2F, # as %23 and ? as %3F.',
    );
  }
  if (!isHttp && url !== written)
    throw options.fault('only an HTTP URL can hold a password', "For SSH, give 'privkey'.");
  const refspecs = options.texts('refspecs');
  const stray = refspecs.find((refspec) => !REFSPEC.test(refspec));
  if (stray !== undefined || refspecs.length === 0) {
    throw options.fault(`the refspec '${stray ?? ''}' must fetch into refs/remotes/origin/ or refs/tags/`);
  }
  const file = options.text('privkey');
  return {
    url,
    login: isHttp ? loginOf(written, options) : undefined,
    key: file === undefined ? undefined : { file, passphrase: options.text('passphrase') },
    verifiesTls: options.flag('ssl_verify'),
    refspecs,
    intervalSeconds: options.seconds('update_interval'),
  };
}

function loginOf(url: string, options: RemoteOptions): Access['login'] {
  const [, , named, given] = HTTP_LOGIN.exec(url) ?? [];
  const [user, password] = [named ? percentDecoded(named) : options.text('user'), options.text('password')];
  if (given !== undefined || (named && password === undefined)) {
    return { user: user ?? '', password: percentDecoded(given ?? '') };
  }
  if (user === undefined && password === undefined) return undefined;
  if (user === undefined || password === undefined) throw options.fault("give both 'user' and 'password', or neither");
  if (/^http:/i.test(url) && !options.flag('insecure_auth')) {
    throw options.fault('a password is not sent over plain HTTP', "Use HTTPS, or set 'insecure_auth: True'.");
  }
  return { user, password };
}
